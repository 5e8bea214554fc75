import { systemClock } from "../lib/clock";
import type { Config } from "../lib/config";
import { hashSecret, newSecret } from "../lib/secrets";
import { perHour, spanInWords } from "../lib/text";
import type { OfferQuery } from "../vast/filter/parse";
import type { Offer } from "../vast/types";
import { columns, printable } from "./terminal/output";
import { askOnTerminal } from "./terminal/prompt";
import type { TrialFinding } from "./trial/findings";
import { TIME_LIMIT_MS, TRIAL_IMAGE } from "./trial/terms";
import { runTrial, type TrialReport } from "./trial/trial";
import { dialWitness } from "./trial-link";
import { openWitness } from "./trial-witness";
import type { VastAccess } from "./vast-access";

const INTERRUPTIONS = ["SIGINT", "SIGTERM", "SIGHUP"];
const MARKS = { held: "held", broken: "BROKEN", untested: "untested" };

export interface RentTerms {
  query: OfferQuery;
  maxDollars: number;
  yes: boolean;
  /** Who answers at PUBLIC_URL. It is not asked of a rental that is dialled. */
  listener: "manager" | "nobody" | "unreachable";
}

const tell = (line: string) => console.error(printable(line));

/** Runs a trial from the terminal. Progress goes to standard error. */
export async function rentOnTrial(config: Config, access: VastAccess, terms: RentTerms): Promise<TrialReport> {
  const { query, maxDollars, listener } = terms;
  const token = newSecret("worker");
  const interruption = new AbortController();
  const witness =
    config.workerLink === "ssh"
      ? dialWitness(config, access.client(interruption.signal), hashSecret(token))
      : listener === "unreachable"
        ? undefined
        : await openWitness(config, listener === "manager", hashSecret(token));
  let stuck: string | undefined;

  function interrupt() {
    if (stuck) {
      tell(`${stuck} MAY STILL BE BILLING. Destroy it in Vast's console.`);
      process.exit(1);
    }
    tell("Interrupted. Whatever was rented is being destroyed; please wait.");
    interruption.abort();
  }

  async function agree({ numGpus, gpuName, machineId, dphTotal }: Offer, label: string) {
    const limits = `at most ${spanInWords(TIME_LIMIT_MS)} and $${maxDollars.toFixed(2)}`;
    tell(
      `This rents ${numGpus}x ${gpuName} on machine ${machineId} at ${perHour(dphTotal)}, or the next cheapest if it is taken.`,
    );
    tell(`It runs ${TRIAL_IMAGE} for ${limits}, as ${label}, and is then destroyed.`);
    if (!witness) tell("PUBLIC_URL does not lead here, so its call to the manager will not be tested.");
    if (!terms.yes && !/^y(es)?$/i.test(await askOnTerminal("Rent it? [y/N] "))) return false;
    for (const signal of INTERRUPTIONS) process.on(signal, interrupt);
    // A terminal or pipe that has gone must not end the process before the destroy.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
    return true;
  }

  try {
    return await runTrial({
      config,
      clock: systemClock,
      connect: access.client,
      signal: interruption.signal,
      query,
      maxDollars,
      token,
      witness,
      agree,
      onFinding: ({ step, status, detail }) => tell(`  ${step}: ${status}. ${detail}`),
      onSlowTeardown({ vastId, label }, problem) {
        stuck = vastId === null ? `A rental labelled ${label}` : `Instance ${vastId}`;
        tell(`${stuck} may still be billing. ${problem}. Trying on; Ctrl+C now would leave it.`);
      },
    });
  } finally {
    for (const signal of INTERRUPTIONS) process.off(signal, interrupt);
    await witness?.close();
  }
}

export const allHeld = ({ findings }: TrialReport) => findings.every(({ status }) => status === "held");

export function describeTrial(report: TrialReport): string[] {
  const { outcome, problem, vastId, machineId, label, dollars, findings } = report;
  const ending = {
    destroyed: `Instance ${vastId} is destroyed. It cost about $${Math.max(dollars, 0.001).toFixed(3)}, plus traffic.`,
    unrented: "Nothing was rented.",
    unseen: `No rental has appeared. Should one labelled ${label} show in Vast's console, destroy it.`,
  }[outcome];
  const isHostsFault = ({ step, status }: TrialFinding) =>
    status === "broken" && ["boot", "register", "logs"].includes(step);
  return [
    ...columns(
      findings.map(({ status, step, assumption, detail }) => [
        MARKS[status],
        step,
        detail ? `${assumption}: ${detail}` : assumption,
      ]),
    ),
    "",
    problem ? `${problem}. ${ending}` : ending,
    ...(findings.some(isHostsFault)
      ? [`The host may be at fault. To try another, add --filter 'machine_id!=${machineId}'.`]
      : []),
  ];
}
