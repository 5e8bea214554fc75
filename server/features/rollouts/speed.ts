import { isOutdated } from "../../core/fleet/outdated";
import { hardwareName } from "../../core/market/estimate";
import { median } from "../../lib/median";
import type { Comparison, Trial } from "../../store/shapes/rollouts";
import { ratePerHour, unitCost } from "../autopilot/scaler/words";
import type { Row, Scene } from "./scene";

type Rates = Pick<Row, "benchRate" | "measuredRate">;
type Kind = Pick<Row, "gpuName" | "numGpus">;

const isLike = (one: Kind, other: Kind) => one.gpuName === other.gpuName && one.numGpus === other.numGpus;

export const hardwareOf = ({ gpuName, numGpus }: Kind) =>
  hardwareName({ gpuName: gpuName ?? "GPU", numGpus: numGpus ?? 1 });

/** What like hardware makes on the old revision. For a worker that is updated in place, that is the worker itself. */
export function oldRates({ rows, benchmarks, situation }: Scene, row: Row, trial: Trial): Rates {
  const peers = rows.filter((other) => isOutdated(other) && isLike(other, row) && !other.rateSuspect);
  const working = peers.filter(({ state, degraded, idleSince }) => state === "running" && !degraded && !idleSince);
  const byMachine = new Map([
    ...benchmarks
      .flatMap((result) => (isLike(result, row) ? [[result.machineId, result.rate] as const] : []))
      .reverse(),
    ...peers.flatMap(({ machineId, benchRate }) => (benchRate === null ? [] : [[machineId, benchRate] as const])),
  ]);
  const { benchRate, measuredRate } =
    trial.role === "update"
      ? { ...trial.before, ...(!trial.remeasure && { benchRate: null }) }
      : {
          benchRate: median([...byMachine.values()].flatMap((rate) => rate ?? [])),
          measuredRate: median(working.flatMap((peer) => peer.measuredRate || [])),
        };
  // With too little work to go round, output shows the queue and not the revision.
  return { benchRate, measuredRate: situation.outputCounts ? measuredRate : null };
}

export function compare(basis: Comparison["basis"], row: Row, old: Rates): Comparison | null {
  const [before, after] = [old, row].map((rates) => (basis === "benchmark" ? rates.benchRate : rates.measuredRate));
  return before && typeof after === "number"
    ? { basis, hardware: hardwareOf(row), before, after, dph: row.dphTotal }
    : null;
}

export function slownessInWords({ basis, hardware, before, after, dph }: Comparison): string {
  const cost = after > 0 ? `, so it costs ${unitCost(dph / after)} in place of ${unitCost(dph / before)}` : "";
  return `It is slower: its ${basis} is ${ratePerHour(after)}, and ${hardware} made ${ratePerHour(before)} on the old revision${cost}`;
}
