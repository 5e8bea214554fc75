import { groupBy } from "../../lib/group-by";
import { median } from "../../lib/median";
import { sum } from "../../lib/sum";
import { type GpuKind, type MeasuredKind, modelKey } from "./hardware";

/**
 * Until a workload shows its own, its rate is taken to grow as these powers of the GPU count and of Vast's `dlperf`.
 * Workloads suit GPU models unevenly, so a slope across models needs more evidence than one across counts.
 */
const USUAL = { gpus: { power: 0.9, weight: 0.5 }, dlperf: { power: 0.7, weight: 3 } };
/** Some machines are slow, so one does not speak for its GPUs. */
const MACHINES_TO_KNOW = 2;
/** A lone machine under this share of what its GPUs make in other numbers is itself at fault. */
const SLOW_SHARE = 0.75;

type Published = GpuKind & { dlperf?: number | null };
/** The logarithms of a published figure and of a rate. */
type Point = { x: number; y: number };

/** A rate is null where nothing measured supports it. */
export interface Guesses {
  /** From the same GPU in other numbers. */
  byCount: number | null;
  /** From all measured hardware, by way of `dlperf`. */
  byDlperf: number | null;
}

const pointsOf = (sizes: readonly MeasuredKind[], figurePerGpu = 1): Point[] =>
  sizes.map(({ numGpus, rate }) => ({ x: Math.log(figurePerGpu * Math.max(1, numGpus)), y: Math.log(rate) }));

const centreOf = (points: readonly Point[]): Point => ({
  x: sum(points, ({ x }) => x) / points.length,
  y: sum(points, ({ y }) => y) / points.length,
});

/** The least-squares slope that the groups share, drawn towards the usual one, and kept between 0 and 1. */
function slopeOf(groups: readonly Point[][], usual: { power: number; weight: number }): number {
  const offsets = groups.flatMap((points) => {
    const centre = centreOf(points);
    return points.map(({ x, y }) => ({ x: x - centre.x, y: y - centre.y }));
  });
  const rise = sum(offsets, ({ x, y }) => x * y) + usual.weight * usual.power;
  return Math.min(1, Math.max(0, rise / (sum(offsets, ({ x }) => x * x) + usual.weight)));
}

function along(points: readonly Point[], slope: number): (figure: number) => number {
  const { x, y } = centreOf(points);
  return (figure) => Math.exp(y + slope * (Math.log(figure) - x));
}

/** The measured sizes of each GPU model that has met enough machines. */
export function familiarModels(kinds: readonly MeasuredKind[]) {
  const models = [...groupBy(kinds, modelKey).values()];
  return models.filter((sizes) => sum(sizes, ({ machines }) => machines) >= MACHINES_TO_KNOW);
}

/** The kinds whose only measurement is of a slow machine. Believing it would keep every other from being tried. */
export function flukesAmong(kinds: readonly MeasuredKind[]): MeasuredKind[] {
  return [...groupBy(kinds, modelKey).values()].flatMap((sizes) => {
    const known = sizes.filter(({ machines, rate }) => machines >= MACHINES_TO_KNOW && rate > 0);
    if (known.length === 0) return [];
    const usual = along(pointsOf(known), USUAL.gpus.power);
    return sizes.filter(
      ({ machines, rate, numGpus }) => machines < MACHINES_TO_KNOW && rate < SLOW_SHARE * usual(numGpus),
    );
  });
}

/**
 * Learns how one workload's rate follows the figures that Vast publishes, to guess at hardware that it has not met.
 * Results do not keep `dlperf`, so it is read from `offers`. Each measured kind has one vote.
 */
export function fitRates(kinds: readonly MeasuredKind[], offers: readonly Published[]): (offer: Published) => Guesses {
  const models = [
    ...groupBy(
      kinds.filter(({ rate }) => rate > 0),
      modelKey,
    ),
  ];
  const gpuPower = slopeOf(
    models.map(([, sizes]) => pointsOf(sizes)),
    USUAL.gpus,
  );
  const byCount = new Map(models.map(([model, sizes]) => [model, along(pointsOf(sizes), gpuPower)]));

  const rated = offers.filter(({ dlperf, numGpus }) => dlperf && numGpus);
  const listed = new Map([...groupBy(rated, ({ gpuName }) => gpuName).values()].map((all) => [modelKey(all[0]), all]));
  const points = models.flatMap(([model, sizes]) => {
    const perGpu = median(listed.get(model)?.map(({ dlperf, numGpus }) => (dlperf ?? 0) / numGpus) ?? []);
    return perGpu ? pointsOf(sizes, perGpu) : [];
  });
  const byDlperf = points.length > 0 ? along(points, slopeOf([points], USUAL.dlperf)) : null;

  return (offer) => {
    const model = modelKey(offer);
    return {
      byCount: byCount.get(model)?.(offer.numGpus) ?? null,
      byDlperf: byDlperf && offer.dlperf ? byDlperf(offer.dlperf) : null,
    };
  };
}
