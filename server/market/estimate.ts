import { benchmarkGate } from "../fleet/benchmark-gate";
import { DEFAULT_DEADLINES, type Deadlines } from "../fleet/states";
import { groupBy } from "../group-by";

export interface Hardware {
  gpuName: string;
  numGpus: number;
}

export interface OfferFacts extends Hardware {
  machineId: number;
  dphTotal: number;
  /** Megabits per second. */
  inetDown?: number | null;
  /** Dollars per GB. */
  inetDownCost?: number | null;
  reliability?: number | null;
  dlperf?: number | null;
}

export interface HostResult extends Hardware {
  machineId: number;
  /** Null for a rental that failed without a measurement. */
  rate: number | null;
  suspect?: boolean;
}

export interface WorkloadFacts {
  dataGb: number | null;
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
  /** Price plus start-up cost, over `EXPECTED_RENTAL_HOURS` of work. Null while the rate is unknown. */
  costPerUnit: number | null;
  /** Reasons to expect this rental to fail. The scaler skips an offer that has any. */
  warnings: string[];
}

export const EXPECTED_RENTAL_HOURS = 48;
const IMAGE_PULL_HOURS = 5 / 60;
const BENCHMARK_HOURS = 0.5;
const ASSUMED_MEGABITS = 500;
const BASE_FAILURE_CHANCE = 0.08;
const MAX_FAILURE_CHANCE = 0.95;
/** How far a benchmark typically lands from the expected rate, as a fraction of it. */
const RATE_SPREAD = { machine: 0.05, hardware: 0.2 };
/** One slow machine must not condemn its whole kind. */
const MACHINES_TO_JUDGE_HARDWARE = 3;
const MACHINES_TO_JUDGE_MARKET = 5;

export function hardwareName({ gpuName, numGpus }: Hardware): string {
  return `${numGpus}× ${gpuName}`;
}

export function median(values: readonly number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const low = sorted[Math.floor((sorted.length - 1) / 2)];
  const high = sorted[Math.floor(sorted.length / 2)];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

function hardwareKey({ gpuName, numGpus }: Hardware): string {
  return `${numGpus}:${gpuName.toLowerCase().replaceAll("_", " ").trim()}`;
}

function indexResults(results: readonly HostResult[]) {
  const trusted = results.filter((result) => !result.suspect);
  const measured = trusted.flatMap(({ rate, ...rest }) => (rate === null ? [] : [{ ...rest, rate }]));
  const machines = new Map<string, ExpectedRate>();
  const hardware = new Map<string, ExpectedRate>();
  const perGpuRates: number[] = [];
  for (const [kind, ofKind] of groupBy(measured, hardwareKey)) {
    // Each machine gets one vote, however often it was rented.
    const votes: number[] = [];
    for (const [machineId, runs] of groupBy(ofKind, (run) => run.machineId)) {
      const rate = median(runs.map((run) => run.rate)) ?? 0;
      machines.set(`${machineId}/${kind}`, { rate, basis: "machine", samples: runs.length });
      votes.push(rate);
      perGpuRates.push(rate / Math.max(1, runs[0].numGpus));
    }
    hardware.set(kind, { rate: median(votes), basis: "hardware", samples: votes.length });
  }
  const attempts = new Map<number, { tried: number; failed: number }>();
  for (const [machineId, runs] of groupBy(trusted, (result) => result.machineId)) {
    attempts.set(machineId, { tried: runs.length, failed: runs.filter((run) => run.rate === null).length });
  }
  const bestPerGpu =
    perGpuRates.length >= MACHINES_TO_JUDGE_MARKET ? perGpuRates.reduce((a, b) => Math.max(a, b)) : null;
  return { machines, hardware, attempts, bestPerGpu };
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

export interface Estimator {
  expectedRate(machine: Hardware & { machineId: number }): ExpectedRate;
  estimate(offer: OfferFacts): Estimate;
}

/** Indexes a workload's results once, to estimate any number of offers. */
export function createEstimator(results: readonly HostResult[], workload: WorkloadFacts): Estimator {
  const { machines, hardware, attempts, bestPerGpu } = indexResults(results);
  const dataGb = workload.dataGb ?? 0;
  const fetchDeadlineHours = (workload.deadlines?.registered ?? DEFAULT_DEADLINES.registered) / 3600;

  function expectedRate(machine: Hardware & { machineId: number }): ExpectedRate {
    const kind = hardwareKey(machine);
    return (
      machines.get(`${machine.machineId}/${kind}`) ?? hardware.get(kind) ?? { rate: null, basis: "unknown", samples: 0 }
    );
  }

  function estimate(offer: OfferFacts): Estimate {
    const expected = expectedRate(offer);
    const gate = benchmarkGate(workload, offer.dphTotal);
    const fetchHours = (dataGb * 8000) / (offer.inetDown || ASSUMED_MEGABITS) / 3600;
    const tooSlow = Boolean(offer.inetDown) && fetchHours > fetchDeadlineHours;
    const { tried, failed } = attempts.get(offer.machineId) ?? { tried: 0, failed: 0 };

    const warnings: string[] = [];
    const belowGate = gate ? gateWarning(offer, expected, gate, bestPerGpu) : null;
    if (belowGate) warnings.push(belowGate);
    if (tooSlow) {
      warnings.push(
        `Fetching ${dataGb} GB at ${Math.round(offer.inetDown ?? 0)} Mb/s takes ${Math.round(fetchHours * 60)} minutes; ` +
          `the deadline is ${Math.round(fetchDeadlineHours * 60)}.`,
      );
    }
    if (failed >= 2 && failed === tried) warnings.push(`All ${failed} earlier rentals of this machine failed.`);

    // Vast's reliability score counts as one earlier attempt; our own attempts soon outweigh it.
    const prior = Math.min(1, BASE_FAILURE_CHANCE + (1 - (offer.reliability ?? 1)));
    const boots = 1 - (failed + prior) / (tried + 1);
    const succeeds = tooSlow ? 0 : boots * (1 - chanceOfMissingGate(expected, gate));
    const failureChance = Math.min(MAX_FAILURE_CHANCE, 1 - succeeds);

    const downloadCost = dataGb * (offer.inetDownCost ?? 0);
    const bootHours = IMAGE_PULL_HOURS + fetchHours + (gate ? BENCHMARK_HOURS : 0);
    const startupCost = (downloadCost + bootHours * offer.dphTotal) / (1 - failureChance);
    const { rate, basis, samples } = expected;
    const costPerUnit = rate ? (offer.dphTotal + startupCost / EXPECTED_RENTAL_HOURS) / rate : null;
    return { rate, basis, samples, gate, downloadCost, bootHours, failureChance, startupCost, costPerUnit, warnings };
  }

  return { expectedRate, estimate };
}
