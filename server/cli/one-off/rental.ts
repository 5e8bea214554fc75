import { randomUUID } from "node:crypto";
import type { Client, Inputs, Outputs } from "../../api/client";
import { MINUTE } from "../../lib/clock";
import { asFailure, CommandFailure } from "../remote/failures";
import { followLog } from "../remote/follow-log";
import { until } from "../remote/poll";
import { note, progress } from "../terminal/progress";
import type { Interruptions } from "./interruptions";

type Instance = Outputs["instances"]["get"];
type Started = Outputs["runs"]["start"];

export interface Ended {
  instance: Instance;
  task: Outputs["tasks"]["get"];
}

export interface Session {
  client: Client;
  interruptions: Interruptions;
  show(line: string): void;
}

const SLOW_MS = MINUTE;

/** A reply that is lost is asked for again, which rents nothing twice. */
function start({ client }: Session, request: Inputs["runs"]["start"]): Promise<Started> {
  const once = { ...request, requestId: randomUUID() };
  return until(() => client.runs.start.mutate(once), 2 * MINUTE).catch((error) => {
    if (!(error instanceof CommandFailure)) throw error;
    throw new CommandFailure(`${error.message} The run may have begun: see \`vast-manager ls\`.`);
  });
}

function waitInWords({ id, state, vastMessage, lastError, warning, link }: Instance): string {
  if (state === "requested") return `Instance ${id}: asking Vast for it. ${lastError ?? ""}`;
  if (state !== "loading") return `Instance ${id}: starting the command`;
  if (link?.trouble) return `Instance ${id}: dialling it. ${link.trouble.problem ?? ""}`;
  return `Instance ${id}: waiting for its container. ${warning ?? vastMessage ?? ""}`;
}

/** Shows the wait and then the output, until the command has ended or is interrupted. */
async function follow({ client, interruptions, show }: Session, { instanceId, taskId }: Started): Promise<void> {
  let attempts = 0;
  let trouble: string | undefined;
  let lastLine = 0;
  const last = await followLog({
    after: 0,
    signal: interruptions.signal,
    read: (page) => client.tasks.log.query({ id: taskId, ...page }),
    show(lines) {
      for (const { n, text } of lines) {
        if (n > lastLine + 1) note("Some output came too fast, and is left out here.");
        lastLine = n;
        show(text);
      }
    },
    async isOver() {
      const task = await client.tasks.get.query({ id: taskId });
      const instance = await client.instances.get.query({ id: instanceId });
      if (task.attempts > attempts)
        note(attempts === 0 ? `Running on instance ${instanceId}.` : "Its container restarted, so it runs again.");
      attempts = task.attempts;
      const now = instance.link?.trouble?.problem ? "Its SSH link is down, and is being dialled." : instance.warning;
      if (attempts === 0) progress(waitInWords(instance).trim());
      else if (now && !trouble) note(now);
      trouble = now ?? undefined;
      return instance.state === "killed" || (task.state !== "queued" && task.state !== "running");
    },
  });
  const unfinished = last?.sources.at(-1)?.unfinished;
  if (unfinished) show(unfinished);
}

/** Returns only once Vast has confirmed that the rental is gone. */
async function destroy({ client, interruptions }: Session, { instanceId: id, taskId }: Started): Promise<Ended> {
  const reason = interruptions.signal.aborted ? "Its run was interrupted" : "Its run has ended";
  let seen: Instance | undefined;
  const slow = setInterval(() => {
    const name = `Instance ${id}${seen?.vastId ? ` (${seen.vastId} at Vast)` : ""}`;
    const why = seen?.lastError ?? "Its end has not been confirmed";
    note(`${name} may still be billing. ${why}. Trying on; Ctrl+C now would leave it.`);
    interruptions.allowLeaving(`${name} MAY STILL BE BILLING. Destroy it in Vast's console.`);
  }, SLOW_MS);
  try {
    return await until(async () => {
      progress(`Destroying instance ${id}`);
      seen = await client.instances.get.query({ id });
      if (seen.state !== "killed") await client.instances.kill.mutate({ id, reason });
      if (seen.teardown === "confirmed") return { instance: seen, task: await client.tasks.get.query({ id: taskId }) };
    });
  } catch (error) {
    const left = `The manager ends instance ${id} with its command, or at its limit.`;
    throw new CommandFailure(`${asFailure(error).message}\n${left}`);
  } finally {
    clearInterval(slow);
    interruptions.allowLeaving(undefined);
  }
}

/** One rental, from its deploy until it is gone, whatever happens between. */
export async function rentAndRun(session: Session, request: Inputs["runs"]["start"]): Promise<Ended> {
  const started = await start(session, request);
  const failure = await follow(session, started).catch((error) => ({ error }));
  const ended = await destroy(session, started);
  if (failure) throw failure.error;
  return ended;
}
