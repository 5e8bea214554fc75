import { FAULT_COLUMNS, faultOf, isReady } from "../../../core/fleet/faults";
import { isKept, isSpared, KEPT_COLUMNS } from "../../../core/fleet/kept";
import { isOutdated, REVISION_COLUMNS } from "../../../core/fleet/outdated";
import { isInService, updateOf } from "../../../core/fleet/trial";
import { ANY_MACHINE, type Estimator } from "../../../core/market/estimate";
import type { Instance } from "../../../store/schema";
import { deliveredRate, type Worker } from "./capacity";

const FEWEST_TO_BLAME_THE_WORK = 3;
const UNNAMED_HARDWARE = { gpuName: "", numGpus: 1 };

export const WORKER_COLUMNS = [
  "id",
  ...FAULT_COLUMNS,
  "idleSince",
  "machineId",
  "hostId",
  "gpuName",
  "numGpus",
  "dphTotal",
  "pinned",
  "degraded",
  "warning",
  "warningCode",
  ...KEPT_COLUMNS,
  "minRate",
  "benchRate",
  "measuredRate",
  "rateSuspect",
  "endsAt",
  "trial",
  ...REVISION_COLUMNS,
] as const;
type Row = Pick<Instance, (typeof WORKER_COLUMNS)[number]>;

/** Hardware that Vast has not named in full matches no history, and so has no expected rate. */
function rigOf({ machineId, gpuName, numGpus }: Row) {
  const kind = gpuName === null || numGpus === null ? UNNAMED_HARDWARE : { gpuName, numGpus };
  return { machineId: machineId ?? ANY_MACHINE, ...kind };
}

/** An update that fails is undone within moments. */
const isUseless = (row: Row) =>
  !updateOf(row) && (row.idleSince !== null || faultOf(row)?.code === "crash_loop" || isSpared(row));

/** Until a rollout's new worker has passed, it and the one that it is to replace count as one: the old one. */
export function withoutUnderstudies<Live extends Row>(rows: readonly Live[]): Live[] {
  const inService = new Set(rows.filter(isInService).map(({ id }) => id));
  return rows.filter(({ trial }) => trial?.role !== "replacement" || trial.passed || !inService.has(trial.of));
}

/** When most workers fail together the cause is the work, and replacements would fail too. */
function blamesTheWork(rows: readonly Row[], fails: (row: Row) => boolean): boolean {
  const running = rows.filter((row) => row.state === "running");
  const failing = running.filter(fails).length;
  return failing >= FEWEST_TO_BLAME_THE_WORK && failing > running.length / 2;
}

export const areMostUseless = (rows: readonly Row[]) =>
  blamesTheWork(
    rows.filter((row) => !isSpared(row)),
    isUseless,
  );

function rateOf(row: Row, estimator: Estimator, outputCounts: boolean): Pick<Worker, "rate" | "rateSource"> {
  if (isUseless(row)) return { rate: 0, rateSource: "benchmark" };
  const live = row.state === "running" && !row.rateSuspect ? row.measuredRate : null;
  if (outputCounts && row.degraded && live !== null) return { rate: live, rateSource: "live" };
  if (row.benchRate !== null && !row.rateSuspect) return deliveredRate(row.benchRate, outputCounts ? live : null);

  const { rate } = estimator.expectedRate(rigOf(row));
  if (live) return { rate: outputCounts || rate === null ? live : Math.max(live, rate), rateSource: "live" };
  // A worker that stays has at least passed its gate.
  return rate === null ? { rate: row.minRate, rateSource: "guess" } : { rate, rateSource: "expected" };
}

/** A worker whose contract ends before `handoverBy` is due to be replaced. */
export function toWorkers(
  rows: readonly Row[],
  estimator: Estimator,
  outputCounts: boolean,
  handoverBy: Date,
  rollingOut = false,
): Worker[] {
  const replaced = new Set(
    rows.flatMap((row) => (row.trial?.role === "replacement" && isReady(row) ? row.trial.of : [])),
  );
  const blameWorkers = outputCounts && !blamesTheWork(rows, (row) => row.degraded);
  return rows.map((row) => ({
    id: row.id,
    name: `instance ${row.id}`,
    state: row.state,
    hostId: row.hostId,
    ...rigOf(row),
    dph: row.dphTotal,
    pinned: row.pinned || isKept(row) || updateOf(row) !== null,
    outdated: rollingOut && isOutdated(row),
    replaced: replaced.has(row.id) && !row.pinned,
    degraded: row.degraded && blameWorkers,
    ending: row.endsAt !== null && row.endsAt <= handoverBy,
    useless: isUseless(row),
    doubted: row.warning !== null || (row.state === "running" && !isReady(row)),
    ...rateOf(row, estimator, blameWorkers),
  }));
}

/** A workload with no benchmark leaves no history, so its running workers' output stands in for one. */
export function liveResults(rows: readonly Row[]) {
  return rows
    .filter((row) => !isUseless(row))
    .flatMap(({ state, benchRate, degraded, machineId, gpuName, numGpus, measuredRate, rateSuspect, revision }) =>
      state === "running" && benchRate === null && !degraded && measuredRate && machineId && gpuName && numGpus
        ? [{ machineId, gpuName, numGpus, rate: measuredRate, suspect: rateSuspect, revision }]
        : [],
    );
}
