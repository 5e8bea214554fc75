import type { Client, Outputs } from "../../api/client";
import { HOUR } from "../../lib/clock";
import { perHour } from "../../lib/text";
import { gpuNamesWith } from "../../vast/filter/gpus";
import { CommandFailure } from "../remote/failures";
import type { RunOptions } from "./options";

export type Offer = Outputs["offers"]["search"]["offers"][number];

const MOST_TRIED = 3;
/** For the offers that stand in for the best. */
const DEAREST_STAND_IN = 1.25;
const SOUND = { reliability: 0.97, megabits: 200 };
/** What a GPU image weighs. Some cheap hosts charge dearly for it. */
const IMAGE_GB = 10;

export const hoursAllowed = ({ maxDollars, maxHours = Infinity }: RunOptions, { dphTotal }: Offer) =>
  Math.min(maxHours, maxDollars / dphTotal);

export function filterOf({ gpu, gpus, filter }: Pick<RunOptions, "gpu" | "gpus" | "filter">): string {
  const names = gpu === undefined ? [] : gpuNamesWith(gpu).map((name) => name.replace(/[^\w.-]+/g, "_"));
  const count = /\bnum_gpus\b/.test(filter ?? "") ? [] : [`num_gpus=${gpus}`];
  return [...count, ...(names.length > 0 ? [`gpu_name in [${names.join(",")}]`] : []), filter ?? ""].join(" ").trim();
}

/** Sound machines first, and then by the cost of a first hour for the speed that Vast has measured. */
export function rank(offers: Offer[], options: RunOptions, now: number): Offer[] {
  const usable = offers.filter((offer) => !offer.badHost);
  const isRisky = (offer: Offer) =>
    (offer.reliability ?? 0) < SOUND.reliability ||
    (offer.inetDown ?? 0) < SOUND.megabits ||
    (offer.endsAt ?? Infinity) < now + hoursAllowed(options, offer) * HOUR;
  const slowest = Math.min(...usable.map(({ dlperf }) => dlperf || Infinity));
  const value = ({ dphTotal, inetDownCost, dlperf }: Offer) =>
    (dphTotal + IMAGE_GB * (inetDownCost ?? 0)) / (dlperf || (Number.isFinite(slowest) ? slowest : 1));
  return usable.toSorted((a, b) => Number(isRisky(a)) - Number(isRisky(b)) || value(a) - value(b));
}

/** The best offer, and a few on other machines in case it is taken or will not start. */
export async function chooseOffers(client: Client, options: RunOptions): Promise<[Offer, ...Offer[]]> {
  const filter = filterOf(options);
  const { offers, warnings } = await client.offers.search.query({ filter, diskGb: options.disk });
  const ranked = rank(offers, options, Date.now());
  const [best] = ranked;
  if (!best) throw new CommandFailure([`No offer with ${options.disk} GB matches ${filter}`, ...warnings].join("\n"));
  const standIns = ranked.filter(
    (offer, place) =>
      offer.dphTotal <= best.dphTotal * DEAREST_STAND_IN &&
      !ranked.slice(0, place).some(({ machineId }) => machineId === offer.machineId),
  );
  return [best, ...standIns.slice(1, MOST_TRIED)];
}

export const offerInWords = ({ numGpus, gpuName, location, dphTotal }: Offer) =>
  `${numGpus}× ${gpuName}${location ? ` in ${location}` : ""} at ${perHour(dphTotal)}`;
