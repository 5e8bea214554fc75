import { RowsSpent } from "../../server/core/market/allowance";
import { suggestedBid } from "../../server/core/market/bids";
import { handoverHours, hardwareName } from "../../server/core/market/estimate";
import { benchmarkGate } from "../../server/core/workloads/benchmark-gate";
import { queryOf } from "../../server/core/workloads/query";
import { deliveredRate, LIVE_RATE_SLACK } from "../../server/features/autopilot/scaler/capacity";
import { median } from "../../server/lib/median";
import { sum } from "../../server/lib/sum";
import type { Pricing } from "../../server/vast/client";
import type { OfferQuery } from "../../server/vast/filter/parse";
import { parseRows } from "../../server/vast/narrow";
import type { Offer } from "../../server/vast/types";
import type { Rental } from "./fleet";
import { MAX_DPH, timeAt, WORKLOAD } from "./market";
import type { Searching } from "./searching";
import type { Strategy } from "./simulate";

const OFFERS_WANTED = 24;
const REPLY_ROWS = 60;
const FIRST_GUESS_PER_GPU = 40;
const MACHINES_TO_GIVE_UP_ON = 3;
const SHORTEST_CONTRACT_HOURS = 24;

/** The first offers of the whole market in some order. */
type Order = (searching: Searching, query: OfferQuery, pricing: Pricing) => Promise<Offer[]>;

export const cheapestFirst: Order = async ({ market }, query, pricing) =>
  (await market.fetch(query, pricing, "replacements", { wanted: OFFERS_WANTED })).quotes.map(({ offer }) => offer);

/** A cut-off reply is a sample, so the bar is raised until a reply is whole. */
export const mostDlperfPerDollar: Order = async ({ askFor }, query, pricing) => {
  const merit = ({ dlperf, dphTotal }: Offer) => (dlperf ?? 0) / dphTotal;
  for (let bar = 0; ; ) {
    const rows = await askFor(pricing, "replacements")({ ...query, dlperf_per_dphtotal: { gte: bar } }, REPLY_ROWS);
    const offers = parseRows(rows, pricing.diskGb)
      .map(({ offer }) => offer)
      .sort((a, b) => merit(b) - merit(a));
    const mark = offers[REPLY_ROWS / 4];
    if (rows.length < REPLY_ROWS || !mark) return offers;
    bar = merit(mark);
  }
};

export const observedRate = ({ degraded, benchRate, liveRate }: Rental) =>
  degraded ? { rate: benchRate / 2, rateSource: "live" as const } : deliveredRate(benchRate, liveRate);

/**
 * A careful person who never sleeps. They rent in the given order until the target is covered, expect of a booting
 * worker what its like have made, give up on GPUs that keep missing the gate, and drain the dearest of a surplus. They
 * pass over short contracts, and replace a worker before its contract ends, as early as the scaler does.
 */
export function byHand(order: Order, { sparePercent = 0, interruptible = false } = {}): Strategy {
  const pricing = { diskGb: WORKLOAD.diskGb, interruptible };
  return ({ fleet, searching, rent }) => {
    const ratesOf = (kind: Rental["rig"] | Offer) =>
      fleet.results.flatMap((result) => (hardwareName(result) === hardwareName(kind) ? (result.rate ?? []) : []));
    const expectedOf = (kind: Rental["rig"] | Offer) => median(ratesOf(kind)) ?? FIRST_GUESS_PER_GPU * kind.numGpus;
    const rateOf = (rental: Rental) => observedRate(rental).rate ?? 0;
    const hopeless = new Set<string>();

    return async ({ hours, targetRate, hasWork }) => {
      const goal = targetRate * (1 + sparePercent / 100);
      const running = fleet.rentals.filter(({ state }) => state === "running");
      const booting = fleet.rentals.filter(({ state }) => state === "loading" || state === "registered");
      if (goal === 0) for (const { id } of booting) fleet.remove(id, "cancel", hours);
      let delivered = sum(running, rateOf);
      const isEnding = ({ endsAt }: Rental) => endsAt <= hours + handoverHours({});
      const worstFirst = (a: Rental, b: Rental) =>
        Number(isEnding(b)) - Number(isEnding(a)) || b.dph / rateOf(b) - a.dph / rateOf(a);
      for (const rental of running.toSorted(worstFirst)) {
        if (delivered - rateOf(rental) < goal * LIVE_RATE_SLACK - 1e-9) continue;
        delivered -= rateOf(rental);
        fleet.remove(rental.id, "drain", hours);
      }

      const ending = running.filter((rental) => rental.state === "running" && isEnding(rental));
      let expected = delivered - sum(ending, rateOf) + sum(booting, ({ rig }) => expectedOf(rig));
      if (!hasWork || expected >= goal) return;
      const lasting = { end_date: { gte: timeAt(hours + SHORTEST_CONTRACT_HOURS).getTime() / 1000 } };
      const query = { ...queryOf(WORKLOAD.filter), ...lasting, gpu_name: { notin: [...hopeless] } };
      const offers = await order(searching, query, pricing).catch((error) => {
        if (error instanceof RowsSpent) return [];
        throw error;
      });
      for (const offer of offers) {
        if (expected >= goal || fleet.dph + offer.dphTotal > MAX_DPH) break;
        const gate = benchmarkGate(WORKLOAD, offer.dphTotal) ?? 0;
        if (ratesOf(offer).length >= MACHINES_TO_GIVE_UP_ON && expectedOf(offer) < gate) {
          if (offer.numGpus === 1) hopeless.add(offer.gpuName);
        } else if (
          !fleet.isBanned(offer.machineId, hours) &&
          rent(offer.id, interruptible ? suggestedBid(offer) : null)
        ) {
          expected += expectedOf(offer);
        }
      }
    };
  };
}
