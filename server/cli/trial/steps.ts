import { type Clock, MINUTE, msBetween } from "../../lib/clock";
import type { Config } from "../../lib/config";
import { messageOf } from "../../lib/errors";
import { perHour, plural, spanInWords } from "../../lib/text";
import { withTimeout } from "../../lib/timeout";
import type { VastClient } from "../../vast/client";
import { awaitUpload } from "../../vast/container-log";
import { isVastError } from "../../vast/errors";
import { startupError } from "../../vast/startup-errors";
import { isDown, type Offer } from "../../vast/types";
import type { Findings, Step } from "./findings";
import { findListed, LISTING_GRACE_MS, type TrialRental } from "./rental";
import { mostItCanCost } from "./terms";
import { NotYet, waitFor } from "./wait";
import type { Witness } from "./witness";

const WITHIN_MS = { boot: 10 * MINUTE, register: 4 * MINUTE, logs: MINUTE, stop: 3 * MINUTE, start: 3 * MINUTE };
/** Prices are sums of floats, and Vast may round the disk. */
const PRICE_SLACK = 1.01;

export interface StepParts {
  config: Config;
  vast: VastClient;
  clock: Clock;
  /** Aborts on an interruption. */
  signal: AbortSignal;
  findings: Findings;
  /** Absent if PUBLIC_URL does not lead here. */
  witness: Witness | undefined;
  maxDollars: number;
  /** When the trial's time is up. */
  endsAt: Date;
}

/** Takes a rental through its life, short of its end. It stops at the first step that the rest depend on. */
export async function exercise(parts: StepParts, rental: TrialRental, offer: Offer): Promise<void> {
  const { vast, clock, signal, findings, witness } = parts;
  const timeLeftMs = () => Math.max(0, msBetween(clock.now(), parts.endsAt));
  const wait = <Result>(withinMs: number, look: () => Promise<Result | NotYet>) =>
    waitFor(parts, Math.min(withinMs, timeLeftMs()), look);

  async function holds(step: Step, check: () => Promise<string>): Promise<boolean> {
    if (timeLeftMs() === 0) return false;
    try {
      findings.note(step, "held", await check());
      return true;
    } catch (error) {
      signal.throwIfAborted();
      findings.note(step, "broken", messageOf(error));
      return false;
    }
  }

  async function awaitStatus(vastId: number, withinMs: number, isWanted: (status: string | null) => boolean) {
    const began = clock.now();
    return wait(withinMs, async () => {
      const { instance } = await vast.show(vastId);
      if (!instance) return new NotYet("Vast does not show it");
      if (isWanted(instance.status))
        return `\`${instance.status}\` after ${spanInWords(msBetween(began, clock.now()))}`;
      if (startupError(instance)) throw new Error(`Machine ${offer.machineId} cannot start it: ${instance.message}`);
      return new NotYet(`It reads \`${instance.status}\`${instance.message ? `: ${instance.message}` : ""}`);
    });
  }

  /** An order that got no clear answer is given again, which does no harm. */
  const order = (vastId: number, state: "running" | "stopped") => wait(MINUTE, () => vast.setState(vastId, state));

  const awaitBoots = (heard: Witness, vastId: number, count: number) =>
    wait(WITHIN_MS.register, async () => {
      const boots = await heard.boots(vastId);
      return boots.length >= count ? boots : new NotYet(heard.silence());
    });

  let listedDph = null as number | null;
  await holds("list", async () => {
    const listing = await wait(
      LISTING_GRACE_MS,
      async () => (await findListed(vast, rental)) ?? new NotYet("It is not listed"),
    );
    rental.vastId = listing.id;
    listedDph = listing.dphTotal;
    if (listing.label !== rental.label) throw new Error(`Its label reads ${JSON.stringify(listing.label)}`);
    if (listing.tokenHash !== rental.tokenHash) throw new Error("The list does not echo its variables");
    return `Instance ${listing.id}`;
  });
  const { vastId } = rental;
  if (vastId === null) return;

  await holds("price", async () => {
    listedDph ??= (await vast.show(vastId)).instance?.dphTotal ?? null;
    if (listedDph === null) throw new Error("Vast shows no price for it");
    const prices = `${perHour(listedDph)}, quoted at ${perHour(offer.dphTotal)}`;
    if (listedDph > offer.dphTotal * PRICE_SLACK) throw new Error(prices);
    return prices;
  });
  if (listedDph === null || mostItCanCost({ ...offer, dphTotal: listedDph }) > parts.maxDollars) {
    return findings.note("boot", "untested", "At its listed price it could pass the dollar limit");
  }

  const isRunning = (status: string | null) => status === "running";
  if (!(await holds("boot", () => awaitStatus(vastId, WITHIN_MS.boot, isRunning)))) return;

  let bootsHeard = 0;
  if (!witness) findings.note("register", "untested", "PUBLIC_URL does not lead here");
  else {
    await holds("register", async () => {
      const boots = await awaitBoots(witness, vastId, 1);
      bootsHeard = boots.length;
      const label = boots[0]?.label;
      if (label !== `C.${vastId}`) throw new Error(`It called, but its VAST_CONTAINERLABEL is "${label}"`);
      return `It called as ${label}`;
    });
  }

  await holds("logs", async () => {
    const log = await wait(WITHIN_MS.logs, async () => {
      const fetchLog = (own: AbortSignal) => awaitUpload({ ...parts, signal: own }, vastId, WITHIN_MS.logs);
      return (await withTimeout(WITHIN_MS.logs, signal, fetchLog)) ?? new NotYet("The host did not upload it");
    });
    return plural(log.length, "byte");
  });

  const stopped = await holds("stop", async () => {
    await order(vastId, "stopped");
    return awaitStatus(vastId, WITHIN_MS.stop, isDown);
  });
  if (!stopped) return;
  if (witness && bootsHeard > 0) bootsHeard = Math.max(bootsHeard, (await witness.boots(vastId)).length);

  const started = await holds("start", async () => {
    await order(vastId, "running").catch((error) => {
      const gpusTaken = isVastError(error) && error.code === "resources_unavailable";
      throw gpusTaken ? new Error(`Someone rented its GPU while it was stopped. ${error.message}`) : error;
    });
    return awaitStatus(vastId, WITHIN_MS.start, isRunning);
  });
  if (!started || !witness || bootsHeard === 0) return;
  await holds("restart", () => awaitBoots(witness, vastId, bootsHeard + 1).then(() => "It called again"));
}
