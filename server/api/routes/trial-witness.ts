import type { IncomingMessage, ServerResponse } from "node:http";
import { z } from "zod";
import { HOUR } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { hashSecret } from "../../lib/secrets";
import { storable } from "../../lib/text";
import { defineRecord, exclusively, type Store } from "../../store";
import { readJson, sendJson } from "../http/bodies";
import type { Serve } from "../http/handlers";

/** A trial's rental has no row, so it registers under a path of its own. */
export const TRIAL_PATH = "/trial";
export const REGISTER_PATH = "/api/trpc/instances.register";
const MOST_BOOTS_KEPT = 8;

const shortText = z.string().transform((text) => storable(text, 64));
export const bootInput = z.object({ label: shortText.default(""), bootId: shortText.default("") });
export type Boot = z.infer<typeof bootInput>;

export function tokenHashOf(request: IncomingMessage): string {
  return hashSecret(request.headers.authorization?.replace(/^Bearer /i, "") ?? "");
}

export const readBoot = (request: IncomingMessage) => readJson(request, bootInput);

export function withBoot(boots: Boot[], boot: Boot): Boot[] {
  return [...boots.filter(({ bootId }) => bootId !== boot.bootId), boot].slice(-MOST_BOOTS_KEPT);
}

/** `killed` tells a worker that nothing more is wanted of it. */
export const dismiss = (response: ServerResponse) => sendJson(response, 200, { result: { data: { state: "killed" } } });

interface Trial {
  tokenHash: string;
  /** Unix milliseconds. */
  until: number;
  boots: Boot[];
}
const record = defineRecord<{ trials: Trial[] }>("trials");

async function openTrials({ db, clock }: Store): Promise<Trial[]> {
  return ((await record.read(db))?.trials ?? []).filter(({ until }) => until > clock.now().getTime());
}

function changeTrials(store: Store, change: (trials: Trial[]) => Trial[]): Promise<void> {
  return exclusively(store, async (locked) => record.write(locked.db, { trials: change(await openTrials(locked)) }));
}

/** For an hour, this token can register a trial's rental, and do nothing else. */
export function expectTrial(store: Store, tokenHash: string): Promise<void> {
  return changeTrials(store, (trials) => [
    ...trials,
    { tokenHash, until: store.clock.now().getTime() + HOUR, boots: [] },
  ]);
}

export async function bootsOfTrial(store: Store, tokenHash: string): Promise<Boot[] | undefined> {
  return (await openTrials(store)).find((trial) => trial.tokenHash === tokenHash)?.boots;
}

export const trialWitness: Serve = (services) => ({
  routes: {
    async [`POST ${TRIAL_PATH}${REGISTER_PATH}`](request, response) {
      const tokenHash = tokenHashOf(request);
      if (!(await bootsOfTrial(services, tokenHash))) throw new Refusal("UNAUTHORIZED", "No trial has this token");
      const boot = await readBoot(request);
      await changeTrials(services, (trials) =>
        trials.map((trial) =>
          trial.tokenHash === tokenHash ? { ...trial, boots: withBoot(trial.boots, boot) } : trial,
        ),
      );
      dismiss(response);
    },
  },
});
