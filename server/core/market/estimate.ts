import { HOUR } from "../../lib/clock";
import { groupBy } from "../../lib/group-by";
import { median } from "../../lib/median";
import { DEFAULT_DEADLINES, type Deadlines } from "../../store/shapes/states";
import { benchmarkGate } from "../workloads/benchmark-gate";
import { type GpuKind, hardwareKey, type MeasuredKind } from "./hardware";
import { flukesAmong } from "./rate-fit";
import { restate } from "./restate";

type Rig = GpuKind & { machineId: number };

export interface OfferFacts extends Rig {
  dphTotal: number;
  /** Megabits per second. */
  inetDown?: number | null;
  /** Dollars per GB. */
  inetDownCost?: number | null;
  reliability?: number | null;
  dlperf?: number | null;
  /** When a contract on it would end, in Unix milliseconds. */
  endsAt?: number | null;
}

export interface PastResult extends Rig {
  /** Null for a rental that failed without a measurement. */
  rate: number | null;
  suspect?: boolean;
  revision?: number | null;
  /** Megabits per second, of a download that was too slow. */
  inetDown?: number | null;
}

export interface WorkloadFacts {
  revision?: number;
  dataGb: number;
  minRate: number | null;
  maxCostPerUnit: number | null;
  deadlines?: Partial<Deadlines> | null;
}

export type RateBasis = "machine" | "hardware" | "unknown";

export interface ExpectedRate {
  rate: number | null;
  basis: RateBasis;
  /** Measurements of this machine, or machines of this hardware, behind the rate. */
  samples: number;
}

export interface Estimate extends ExpectedRate {
  /** The rate that the benchmark must reach at this price. */
  gate: number | null;
  downloadCost: number;
  bootHours: number;
  failureChance: number;
  /** Dollars spent before the first unit of work, counting the attempts that fail. */
  startupCost: number;
  /** The price, plus the start-up cost spread over `EXPECTED_RENTAL_HOURS` of work, or over what the contract leaves. */
  dphAllIn: number;
  /** `dphAllIn` over the rate. Null while that is unknown. */
  costPerUnit: number | null;
  /** Reasons to expect this rental to fail. The scaler skips an offer that has any. */
  warnings: string[];
}

/** A machine id that no history can have. */
export const ANY_MACHINE = -1;
const EXPECTED_RENTAL_HOURS = 48;
/** A contract repays its boot if the work that it leaves time for is worth this many boots. */
const BOOTS_TO_REPAY = 5;
const IMAGE_PULL_HOURS = 5 / 60;
const BENCHMARK_HOURS = 0.5;
const ASSUMED_MEGABITS = 500;
/** Dollars, for an offer that does not say what its traffic costs. */
export const ASSUMED_COST_PER_GB = 0.003;
const BASE_FAILURE_CHANCE = 0.08;
const MAX_FAILURE_CHANCE = 0.95;
/** How far a benchmark typically lands from the expected rate, as a fraction of it. */
const RATE_SPREAD = { machine: 0.05, hardware: 0.2 };
/** One slow machine must not condemn its whole kind. */
const MACHINES_TO_JUDGE_HARDWARE = 3;
const MACHINES_TO_JUDGE_MARKET = 5;

export function hardwareName({ gpuName, numGpus }: GpuKind): string {
  return `${numGpus}× ${gpuName}`;
}

function indexResults(results: readonly PastResult[], revision: number | undefined) {
  const trusted = results.filter((result) => !result.suspect);
  const measured = trusted.flatMap(({ rate, ...rest }) => (rate === null ? [] : [{ ...rest, rate }]));
  const machines = new Map<string, ExpectedRate>();
  const hardware = new Map<string, ExpectedRate>();
  const perGpuRates: number[] = [];
  const measuredKinds: MeasuredKind[] = [];
  const standouts: Rig[] = [];
  for (const [kind, ofKind] of restate(groupBy(measured, hardwareKey), revision)) {
    // Each machine gets one vote, however often it was rented.
    const votes = new Map<number, number>();
    for (const [machineId, runs] of groupBy(ofKind, (run) => run.machineId)) {
      const rate = median(runs.map((run) => run.rate)) ?? runs[0].rate;
      machines.set(`${machineId}/${kind}`, { rate, basis: "machine", samples: runs.length });
      votes.set(machineId, rate);
      perGpuRates.push(rate / Math.max(1, runs[0].numGpus));
    }
    const typical = median([...votes.values()]);
    hardware.set(kind, { rate: typical, basis: "hardware", samples: votes.size });
    const { gpuName, numGpus } = ofKind[0];
    measuredKinds.push({ gpuName, numGpus, rate: typical ?? 0, machines: votes.size });
    for (const [machineId, rate] of votes)
      if (rate > (typical ?? rate)) standouts.push({ machineId, gpuName, numGpus });
  }
  for (const fluke of flukesAmong(measuredKinds)) hardware.delete(hardwareKey(fluke));
  const kinds = measuredKinds.filter((kind) => hardware.has(hardwareKey(kind))).sort((a, b) => b.machines - a.machines);
  const attempts = new Map<number, { tried: number; failed: number }>();
  const slowLinks = new Map<number, number>();
  for (const [machineId, runs] of groupBy(trusted, (result) => result.machineId)) {
    attempts.set(machineId, { tried: runs.length, failed: runs.filter((run) => run.rate === null).length });
    const [latest] = runs;
    if (latest.inetDown) slowLinks.set(machineId, latest.inetDown);
  }
  const bestPerGpu =
    perGpuRates.length >= MACHINES_TO_JUDGE_MARKET ? perGpuRates.reduce((a, b) => Math.max(a, b)) : null;
  return { machines, hardware, attempts, slowLinks, bestPerGpu, kinds, standouts };
}

function chanceOfMissingGate({ rate, basis }: ExpectedRate, gate: number | null): number {
  if (!gate || rate === null || basis === "unknown") return 0;
  // A logistic curve stands in for the normal one, in units of the spread.
  return 1 / (1 + Math.exp((1.7 * Math.log(rate / gate)) / RATE_SPREAD[basis]));
}

const rounded = (value: number) => Number(value.toFixed(1));

function gateWarning(offer: OfferFacts, expected: ExpectedRate, gate: number, bestPerGpu: number | null) {
  const needs = `It must reach ${rounded(gate)} an hour to pass the benchmark`;
  if (expected.rate === null) {
    const best = bestPerGpu === null ? null : bestPerGpu * offer.numGpus;
    return best !== null && gate > 1.5 * best
      ? `${needs}; the fastest GPUs measured so far would make ${rounded(best)}.`
      : null;
  }
  if (expected.basis === "machine") {
    return expected.rate < gate ? `${needs}; this machine measured ${rounded(expected.rate)}.` : null;
  }
  const benefitOfDoubt = expected.samples >= MACHINES_TO_JUDGE_HARDWARE ? 1 : 1.3;
  return expected.rate * benefitOfDoubt < gate
    ? `${needs}; ${hardwareName(offer)} typically makes ${rounded(expected.rate)}.`
    : null;
}

/** How long before a contract's end its replacement is ordered: time for the slowest boot, and then for a drain. */
export function handoverHours({ deadlines }: Pick<WorkloadFacts, "deadlines">): number {
  const { running: _silence, ...phases } = { ...DEFAULT_DEADLINES, ...deadlines };
  return Object.values(phases).reduce((sum, seconds) => sum + seconds) / 3600;
}

const fetchHoursOf = (dataGb: number, megabits?: number | null) =>
  (dataGb * 8000) / (megabits || ASSUMED_MEGABITS) / 3600;

/** On a link of that speed, or on a typical one. */
export function bootHoursOf(workload: WorkloadFacts, megabits?: number | null): number {
  const hasGate = Boolean(workload.minRate ?? workload.maxCostPerUnit);
  return IMAGE_PULL_HOURS + fetchHoursOf(workload.dataGb, megabits) + (hasGate ? BENCHMARK_HOURS : 0);
}

export const downloadCostOf = ({ inetDownCost }: Pick<OfferFacts, "inetDownCost">, dataGb: number) =>
  dataGb * (inetDownCost ?? ASSUMED_COST_PER_GB);

export interface Estimator {
  /** The hardware with a known rate, the most measured first. */
  kinds: MeasuredKind[];
  /** The machines that measured better than their kind. */
  standouts: Rig[];
  expectedRate(machine: Rig): ExpectedRate;
  estimate(offer: OfferFacts): Estimate;
}

/** Indexes a workload's results, newest first, once, to estimate any number of offers. */
export function createEstimator(results: readonly PastResult[], workload: WorkloadFacts, now: Date): Estimator {
  const handover = handoverHours(workload);
  const { machines, hardware, attempts, slowLinks, bestPerGpu, kinds, standouts } = indexResults(
    results,
    workload.revision,
  );
  const { dataGb } = workload;
  const fetchDeadlineHours = (workload.deadlines?.registered ?? DEFAULT_DEADLINES.registered) / 3600;

  function expectedRate(machine: Rig): ExpectedRate {
    const kind = hardwareKey(machine);
    return (
      machines.get(`${machine.machineId}/${kind}`) ?? hardware.get(kind) ?? { rate: null, basis: "unknown", samples: 0 }
    );
  }

  function estimate(offer: OfferFacts): Estimate {
    const expected = expectedRate(offer);
    const gate = benchmarkGate(workload, offer.dphTotal);
    const measured = slowLinks.get(offer.machineId);
    const inetDown = measured ? Math.min(measured, offer.inetDown || measured) : offer.inetDown;
    const fetchHours = fetchHoursOf(dataGb, inetDown);
    const tooSlow = inetDown && fetchHours > fetchDeadlineHours;
    const { tried, failed } = attempts.get(offer.machineId) ?? { tried: 0, failed: 0 };

    const warnings: string[] = [];
    const belowGate = gate ? gateWarning(offer, expected, gate, bestPerGpu) : null;
    if (belowGate) warnings.push(belowGate);
    if (inetDown && tooSlow) {
      const speed = `${inetDown === measured ? "its measured " : ""}${Math.round(inetDown)} Mb/s`;
      warnings.push(
        `Fetching ${dataGb} GB at ${speed} takes ${Math.round(fetchHours * 60)} minutes; ` +
          `the deadline is ${Math.round(fetchDeadlineHours * 60)}.`,
      );
    }
    if (failed >= 2 && failed === tried) warnings.push(`All ${failed} earlier rentals of this machine failed.`);

    // Vast's reliability score counts as one earlier attempt; our own attempts soon outweigh it.
    const prior = Math.min(1, BASE_FAILURE_CHANCE + (1 - (offer.reliability ?? 1)));
    const boots = 1 - (failed + prior) / (tried + 1);
    const succeeds = tooSlow ? 0 : boots * (1 - chanceOfMissingGate(expected, gate));
    const failureChance = Math.min(MAX_FAILURE_CHANCE, 1 - succeeds);

    const downloadCost = downloadCostOf(offer, dataGb);
    const bootHours = bootHoursOf(workload, inetDown);
    const startupCost = (downloadCost + bootHours * offer.dphTotal) / (1 - failureChance);

    const hoursLeft = offer.endsAt ? (offer.endsAt - now.getTime()) / HOUR : Number.POSITIVE_INFINITY;
    const workHours = Math.min(EXPECTED_RENTAL_HOURS, hoursLeft - bootHours - handover);
    const repayHours = BOOTS_TO_REPAY * (bootHours + downloadCost / offer.dphTotal);
    if (workHours < Math.min(repayHours, EXPECTED_RENTAL_HOURS)) {
      warnings.push(`Its contract ends in ${rounded(Math.max(0, hoursLeft))} hours, too soon to repay its start-up.`);
    }

    const dphAllIn = offer.dphTotal + startupCost / Math.max(workHours, bootHours);
    const { rate, basis, samples } = expected;
    const costPerUnit = rate ? dphAllIn / rate : null;
    const startup = { downloadCost, bootHours, failureChance, startupCost };
    return { rate, basis, samples, gate, ...startup, dphAllIn, costPerUnit, warnings };
  }

  return { kinds, standouts, expectedRate, estimate };
}
