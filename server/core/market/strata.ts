import { matches } from "../../vast/filter/match";
import type { OfferQuery } from "../../vast/filter/parse";
import { ANY_MACHINE, type Estimator, type OfferFacts } from "./estimate";
import type { GpuKind, MeasuredKind } from "./hardware";
import { familiarModels } from "./rate-fit";
import type { Quote } from "./stored";

/** The highest price at which an offer like this one would matter; 0 if it would at none. */
export type Ceiling = (ideal: OfferFacts) => number;

/** A part of the market within which cheaper is about the same as better. */
export interface Stratum {
  name: string;
  query: OfferQuery;
  upTo: number;
}

/** Each rung of the ladder spans this factor in Vast's benchmark. */
const RUNG = 1.5;
const LADDER = Array.from({ length: 24 }, (_, step) => Math.round(4 * RUNG ** step));
const MAX_MACHINES = 200;
const MOST_GPUS = 16;

/** It boots as fast and as cheaply as any offer can, so no real one is worth a higher price. */
function ideal(facts: GpuKind & Partial<OfferFacts>): OfferFacts {
  const perfect = { inetDown: Number.POSITIVE_INFINITY, inetDownCost: 0, reliability: 1 };
  return { machineId: ANY_MACHINE, dphTotal: 0.001, ...perfect, ...facts };
}

/** With GPUs enough for any gate that an offer could pass. */
export const unmeasured = (dlperf: number | null) => ideal({ gpuName: "", numGpus: MOST_GPUS, dlperf });

/** Familiar GPUs in half, twice and four times the numbers that have been measured. */
function otherSizes(kinds: readonly MeasuredKind[]): GpuKind[] {
  return familiarModels(kinds).flatMap((sizes) => {
    const counts = new Set(sizes.flatMap(({ numGpus }) => [Math.ceil(numGpus / 2), 2 * numGpus, 4 * numGpus]));
    for (const { numGpus } of sizes) counts.delete(numGpus);
    return [...counts].filter((count) => count <= MOST_GPUS).map((numGpus) => ({ gpuName: sizes[0].gpuName, numGpus }));
  });
}

/** Hardware with a known rate, its other sizes, and the machines that beat their kind. */
function measuredStrata(filter: OfferQuery, { kinds, standouts }: Estimator, ceiling: Ceiling): Stratum[] {
  const passes = ({ gpuName, numGpus, machineId }: GpuKind & { machineId?: number }) =>
    matches(filter, { gpu_name: gpuName, num_gpus: numGpus, machine_id: machineId });
  const machines = standouts.filter(passes).map((rig) => ({ id: rig.machineId, upTo: ceiling(ideal(rig)) }));
  const promising = machines.filter(({ upTo }) => upTo > 0).slice(0, MAX_MACHINES);
  return [
    ...[...kinds, ...otherSizes(kinds)].filter(passes).map(({ gpuName, numGpus }) => ({
      name: `${numGpus} ${gpuName}`,
      query: { gpu_name: { eq: gpuName }, num_gpus: { eq: numGpus } },
      upTo: ceiling(ideal({ gpuName, numGpus })),
    })),
    {
      name: `machines ${promising.map(({ id }) => id)}`,
      query: { machine_id: { in: promising.map(({ id }) => id) } },
      upTo: Math.max(0, ...promising.map(({ upTo }) => upTo)),
    },
  ];
}

/**
 * Other hardware, by rungs of `dlperf`. Its worth grows more slowly than `dlperf` does, so each rung needs more `dlperf`
 * per dollar than the one below. The ladder ends where no offer seen has that much.
 */
function ladder(known: readonly Quote[], ceiling: Ceiling): Stratum[] {
  const prices = new Map(LADDER.map((dlperf) => [dlperf, ceiling(unmeasured(dlperf))]));
  const priceFor = (dlperf: number) => prices.get(dlperf) ?? 0;
  const lowestPrice = Math.min(...known.map(({ offer }) => offer.dphTotal));
  const bestPerDollar = Math.max(
    0,
    ...known.flatMap(({ offer }) => (offer.dlperf ? offer.dlperf / offer.dphTotal : [])),
  );
  const steps = LADDER.filter((dlperf) => priceFor(dlperf) > 0);
  const top = steps.find((dlperf) => dlperf / priceFor(dlperf) > bestPerDollar) ?? steps.at(-1);
  if (top === undefined) return [];
  const edges = steps.filter((dlperf) => dlperf === top || (dlperf < top && priceFor(dlperf) >= lowestPrice));
  return [0, ...edges].map((low, index) => {
    const high = edges[index];
    const query: OfferQuery = { dlperf: { gt: low, ...(high !== undefined && { lte: high }) } };
    if (steps.includes(low)) query.dlperf_per_dphtotal = { gte: low / priceFor(low) };
    return { name: `dlperf to ${high}`, query, upTo: priceFor(high ?? Math.max(...steps)) };
  });
}

export function strataOf(
  filter: OfferQuery,
  estimator: Estimator,
  known: readonly Quote[],
  ceiling: Ceiling,
): Stratum[] {
  // Familiar GPUs have strata of their own, and would crowd the others out of a reply.
  const familiar = familiarModels(estimator.kinds).map(([{ gpuName }]) => gpuName);
  const notin = [...[filter.gpu_name?.notin ?? []].flat(), ...familiar];
  const rungs = ladder(known, ceiling).map((rung) =>
    familiar.length > 0 ? { ...rung, query: { ...rung.query, gpu_name: { notin } } } : rung,
  );
  return [...measuredStrata(filter, estimator, ceiling), ...rungs].filter(({ upTo }) => upTo > 0);
}
