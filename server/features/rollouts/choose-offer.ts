import { budgetBlock } from "../../core/fleet/budgets";
import type { Deploying } from "../../core/fleet/deploy";
import { PRICE_TOLERANCE } from "../../core/fleet/money-gate";
import { activeBans } from "../../core/market/bans";
import { resolveSearch } from "../../core/market/offers";
import { searchKey } from "../../core/market/stored";
import { MINUTE, msBetween, SECOND } from "../../lib/clock";
import { perHour } from "../../lib/text";
import type { Rollout } from "../../store/schema";
import { CLEARLY_SLOWER } from "../../store/shapes/rollouts";
import { matches, within } from "../../vast/filter/match";
import type { OfferQuery } from "../../vast/filter/parse";
import { toCandidates } from "../autopilot/scaler/candidates";
import type { Candidate } from "../autopilot/scaler/plan-types";
import { readRoom } from "../autopilot/scaler/room";
import type { Row, Scene } from "./scene";

const OFFERS_WANTED = { like: 16, any: 64 };
/** A search is repeated the later the more of the day's rows it took. */
const SEARCH_LIFE_MS = { least: MINUTE, perOffer: 20 * SECOND };
/** Like hardware shows what the revision changes, which is worth up to this much of the old price. */
const LIKE_HARDWARE_PREMIUM = 1.5;
/** Nobody asked for a dearer fleet. It is of the cost per unit where both rates are known, and else of the price. */
const MOST_PREMIUM = 2;

export interface Need {
  rollout: Rollout;
  old: Row;
  diskGb: number;
}

async function soundOffers(services: Deploying, scene: Scene, need: Need, narrower?: OfferQuery): Promise<Candidate[]> {
  const { market, clock } = services;
  const { query: filter, pricing } = await resolveSearch(services, {
    workload: scene.workload.name,
    diskGb: need.diskGb,
  });
  const { bid } = scene.workload;
  const query = within(filter, { ...narrower, ...(bid !== null && { min_bid: { lte: bid } }) });
  const wanted = narrower ? OFFERS_WANTED.like : OFFERS_WANTED.any;
  const found = await market.share(searchKey(`rollout ${need.rollout.id}`, query, pricing), pricing, {
    serves: ({ at, quotes }) =>
      msBetween(at, clock.now()) < SEARCH_LIFE_MS.least + SEARCH_LIFE_MS.perOffer * quotes.length,
    run: () => market.fetch(query, pricing, "replacements", { wanted, finishUnder: 2 * wanted }),
  });
  const unwanted = new Set([...need.rollout.avoided, ...(await activeBans(services)).keys()]);
  // `narrower` overrules the filter's own word on the same field.
  const offers = found.quotes.flatMap(({ offer, row }) => (matches(filter, row) ? offer : []));
  const candidates = toCandidates(offers, scene.situation);
  return candidates.filter(({ machineId, estimate }) => !unwanted.has(machineId) && estimate.warnings.length === 0);
}

const cheapestFirst = (candidates: Candidate[]) =>
  candidates.toSorted((a, b) => a.estimate.dphAllIn - b.estimate.dphAllIn);

const rateOf = ({ benchRate, measuredRate }: Row) => benchRate || measuredRate || null;

function isTooDear({ dphTotal, estimate: { rate } }: Candidate, old: Row): boolean {
  const oldRate = rateOf(old);
  return dphTotal > MOST_PREMIUM * old.dphTotal * (rate && oldRate ? rate / oldRate : 1);
}

/** Best first: those known to be as fast, then unmeasured ones with as many GPUs, then whatever else will do. */
function standIns(candidates: Candidate[], { situation }: Scene, { old }: Need): Candidate[] {
  const oldRate = rateOf(old);
  function rank({ estimate: { rate }, gpuName, numGpus }: Candidate): number {
    if (gpuName === old.gpuName && numGpus === old.numGpus) return 0;
    if (rate === null || oldRate === null) return numGpus >= (old.numGpus ?? 1) ? 1 : 3;
    if (rate >= oldRate) return 0;
    return rate >= CLEARLY_SLOWER * oldRate ? 2 : 4;
  }
  // Only the scaler makes up for a smaller machine.
  const smallerWillDo = situation.policy.mode === "auto" && situation.policy.targetRate !== null;
  return cheapestFirst(candidates)
    .filter((candidate) => smallerWillDo || rank(candidate) < 3)
    .sort((a, b) => rank(a) - rank(b));
}

/** The offer to rent in place of the old worker, or why there is none. */
export async function chooseOffer(services: Deploying, scene: Scene, need: Need): Promise<Candidate | string> {
  const { room, bounds, budgets } = await readRoom(services, scene.situation);
  const advice = "A replacement runs beside the old worker until it is ready.";
  if (room.instances < 1) return `${bounds.instances} ${advice}`;
  const overBudget = ({ estimate, dphTotal: dph }: Candidate) =>
    budgetBlock(budgets, { download: estimate.downloadCost, dph, automatic: true });
  const isUnderCap = ({ dphTotal }: Candidate) => dphTotal <= room.dph + PRICE_TOLERANCE;
  const fits = (candidate: Candidate) => isUnderCap(candidate) && !overBudget(candidate);

  const { gpuName, numGpus, dphTotal } = need.old;
  const kind = gpuName && numGpus ? { gpu_name: { eq: gpuName }, num_gpus: { eq: numGpus } } : undefined;
  const like = kind ? await soundOffers(services, scene, need, kind) : [];
  const costOf = ({ estimate }: Candidate) => estimate.costPerUnit ?? estimate.dphAllIn;
  const [twin] = like
    .filter((candidate) => fits(candidate) && candidate.dphTotal <= LIKE_HARDWARE_PREMIUM * dphTotal)
    .sort((a, b) => costOf(a) - costOf(b));
  if (twin) return twin;

  const able = standIns([...like, ...(await soundOffers(services, scene, need))], scene, need);
  const others = able.filter((candidate) => !isTooDear(candidate, need.old));
  const [cheapest] = (others.length > 0 ? others : able).toSorted((a, b) => a.dphTotal - b.dphTotal);
  const { id } = need.old;
  if (!cheapest) return `No offer that matches the workload's filter is likely to do the work of instance ${id}.`;
  if (others.length === 0) {
    return `Instance ${id} costs ${perHour(dphTotal)}, and every offer that could do its work is over ${MOST_PREMIUM} times as dear, from ${perHour(cheapest.dphTotal)}. To accept that, deploy one yourself and drain the instance.`;
  }
  const noRoom = isUnderCap(cheapest)
    ? `${overBudget(cheapest)}.`
    : `${bounds.dph} leaves ${perHour(Math.max(0, room.dph))}, and a replacement costs ${perHour(cheapest.dphTotal)}. ${advice}`;
  return others.find(fits) ?? noRoom;
}
