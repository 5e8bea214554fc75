import { HOUR } from "../../lib/clock";
import { commandLine } from "../../lib/shell";
import { dollars, perHour, spanInWords } from "../../lib/text";
import type { KillCode } from "../../store/shapes/kill-codes";
import { confirm } from "../remote/confirm";
import { asFailure, CommandFailure, EXIT, refusalCode } from "../remote/failures";
import { note, progress } from "../terminal/progress";
import { chooseOffers, hoursAllowed, type Offer, offerInWords } from "./choose";
import type { RunOptions } from "./options";
import { type Ended, rentAndRun, type Session } from "./rental";

/** The machine's fault, which the next may not have. A wrong image, or a network that blocks SSH, would fail again. */
const WORTH_ANOTHER: (KillCode | null)[] = [
  "not_rented",
  "not_started",
  "container_error",
  "offline",
  "disappeared",
  "over_cap",
];
const LEAST_DOLLARS = 0.01;

export interface RunResult {
  /** What this command exits with. */
  exitCode: number;
  /** Why the command gave no status of its own. */
  problem: string | null;
  instanceId: number | null;
  taskId: number | null;
  /** The rentals' price for all the time that they existed. Traffic comes on top. */
  dollars: number;
}

function costOf({ instance: { vastId, dphTotal, createdAt, goneAt } }: Ended): number {
  return vastId === null ? 0 : (dphTotal * (Date.parse(goneAt ?? createdAt) - Date.parse(createdAt))) / HOUR;
}

function verdictOn({ instance: { killCode, killReason }, task }: Ended, interrupted: boolean) {
  if (task.exitCode !== null && (task.state === "succeeded" || task.state === "failed"))
    return { exitCode: task.exitCode, problem: null };
  if (interrupted) return { exitCode: EXIT.interrupted, problem: "It was interrupted" };
  const atLimit = killCode === "time_limit" || killCode === "spend_limit";
  return {
    exitCode: atLimit ? EXIT.timedOut : EXIT.notRun,
    problem: (task.state === "failed" && task.reason) || killReason,
  };
}

function stakes(options: RunOptions, [best, ...standIns]: [Offer, ...Offer[]]): string[] {
  const dearest = Math.max(...standIns.map(({ dphTotal }) => dphTotal));
  return [
    `The best offer is ${offerInWords(best)}, with ${options.disk} GB of disk.`,
    ...(standIns.length > 0 ? [`If it does not start, the next best is taken, at up to ${perHour(dearest)}.`] : []),
    `The rental and its disk are destroyed when the command ends, or after ${dollars(options.maxDollars)} or ${spanInWords(hoursAllowed(options, best) * HOUR)}.`,
  ];
}

/** Chooses, asks, and goes through the offers until the command has started on one. */
export async function runOnBestOffer(session: Session, words: string[], options: RunOptions): Promise<RunResult> {
  const { client, interruptions } = session;
  const { image, disk: diskGb, env, maxDollars, maxHours } = options;
  const result: RunResult = {
    ...{ exitCode: EXIT.interrupted, problem: "It was interrupted" },
    ...{ instanceId: null, taskId: null, dollars: 0 },
  };
  progress("Searching offers");
  const offers = await interruptions.unlessInterrupted(chooseOffers(client, options));
  if (!offers) return result;
  await interruptions.unlessInterrupted(confirm(options, stakes(options, offers), "Rent it?"));

  for (const offer of offers) {
    const left = maxDollars - result.dollars;
    if (interruptions.signal.aborted || (offer !== offers[0] && left < LEAST_DOLLARS)) break;
    if (offer !== offers[0]) note(`${result.problem}. Taking ${offerInWords(offer)}.`);
    try {
      const ended = await rentAndRun(session, {
        ...{ image, diskGb, env, maxHours, command: commandLine(words), launch: options.ssh ? "ssh" : "args" },
        ...{ offerId: offer.id, maxPrice: offer.dphTotal, maxDollars: left },
      });
      const ids = { instanceId: ended.instance.id, taskId: ended.task.id };
      Object.assign(result, ids, verdictOn(ended, interruptions.signal.aborted));
      result.dollars += costOf(ended);
      if (ended.task.attempts > 0 || !WORTH_ANOTHER.includes(ended.instance.killCode)) break;
    } catch (error) {
      // The offer is gone or taken, or its price has risen.
      if (error instanceof CommandFailure || !["NOT_FOUND", "CONFLICT"].includes(refusalCode(error) ?? "")) throw error;
      Object.assign(result, { exitCode: EXIT.notRun, problem: asFailure(error).message });
    }
  }
  return result;
}
