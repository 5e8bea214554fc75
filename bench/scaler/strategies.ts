import { createEstimator, type Estimator, type PastResult } from "../../server/core/market/estimate";
import { benchmarkGate } from "../../server/core/workloads/benchmark-gate";
import { deliveredRate, LIVE_RATE_SLACK, type Worker } from "../../server/features/autopilot/scaler/capacity";
import { plan } from "../../server/features/autopilot/scaler/plan";
import type { Candidate } from "../../server/features/autopilot/scaler/plan-types";
import { LOSS_MEMORY_MS, spareRate } from "../../server/features/autopilot/scaler/spare";
import { HOUR } from "../../server/lib/clock";
import { DEFAULT_POLICY } from "../../server/store/shapes/policy";
import { type Machine, type Market, WORKLOAD } from "./market";
import type { Order, Rental, Strategy } from "./simulate";

function observed({ degraded, benchRate, liveRate }: Rental): Pick<Worker, "rate" | "rateSource"> {
  return degraded ? { rate: benchRate / 2, rateSource: "live" } : deliveredRate(benchRate, liveRate);
}
const rateOf = (rental: Rental) => observed(rental).rate ?? 0;

function workerOf(rental: Rental, estimator: Estimator, knowsAll: boolean): Worker {
  const { id, state, dph, degraded, machine } = rental;
  const { machineId, hostId, gpuName, numGpus } = machine;
  const facts = { id, name: `#${id}`, state, dph, degraded, machineId, hostId, gpuName, numGpus, pinned: false };
  if (state === "running") {
    if (!knowsAll) return { ...facts, ...observed(rental) };
    return { ...facts, rate: machine.trueRate * (degraded ? 0.5 : 1), rateSource: "benchmark" };
  }
  const { rate } = estimator.expectedRate(machine);
  if (rate === null) return { ...facts, rate: benchmarkGate(WORKLOAD, dph), rateSource: "guess" };
  return { ...facts, rate, rateSource: "expected" };
}

/** The product's planner. Given `truth`, it is told every machine's true rate in place of what it measured. */
function planner({ truth, maxSparePercent }: { truth?: PastResult[]; maxSparePercent: number }): Strategy {
  let estimator: Estimator;
  let indexed = -1;
  let quotes = new Map<Machine, Candidate>();
  return ({ hours, targetRate, rentals, offers, results, lostAtMs, roomDph }) => {
    if (indexed !== results.length) {
      const known = truth ? [...truth, ...results.filter((result) => result.rate === null)] : results;
      estimator = createEstimator(known, WORKLOAD, new Date(0));
      indexed = results.length;
      quotes = new Map();
    }
    const candidates = offers.map(({ machine, dph }) => {
      const quoted = quotes.get(machine);
      if (quoted?.dphTotal === dph) return quoted;
      const { machineId, hostId, gpuName, numGpus, inetDown, inetDownCost, reliability, dlperf } = machine;
      const offer = { machineId, hostId, gpuName, numGpus, inetDown, inetDownCost, reliability, dlperf, dphTotal: dph };
      const candidate = { ...offer, offerId: machineId, estimate: estimator.estimate(offer) };
      quotes.set(machine, candidate);
      return candidate;
    });
    const workers = rentals.map((rental) => workerOf(rental, estimator, truth !== undefined));
    const recentLosses = lostAtMs.filter((at) => at > hours * HOUR - LOSS_MEMORY_MS);
    return plan({
      need: { rate: targetRate, instances: 0 },
      workers,
      candidates,
      room: { dph: roomDph, instances: 50 - rentals.length },
      spareRate: spareRate(workers, recentLosses, { targetRate, maxSparePercent }),
      grow: true,
      rentalsBlocked: null,
      removalsBlocked: null,
    }).actions;
  };
}

/**
 * Rents the lowest $/hour until the target is covered, counting a booting worker at the mean of those
 * running, and drains the highest $/hour when it has too many. The benchmark gate and its bans apply as for the others.
 */
function cheapestFirst(): Strategy {
  return ({ targetRate, rentals, offers, roomDph }) => {
    const running = rentals.filter((rental) => rental.state === "running");
    const booting = rentals.filter((rental) => rental.state === "registered");
    let delivered = running.reduce((sum, rental) => sum + rateOf(rental), 0);
    const typical = running.length > 0 ? delivered / running.length : 40;
    const orders: Order[] = targetRate === 0 ? booting.map(({ id }) => ({ kind: "cancel", instanceId: id })) : [];
    for (const rental of running.toSorted((a, b) => b.dph - a.dph)) {
      if (delivered - rateOf(rental) < targetRate * LIVE_RATE_SLACK - 1e-9) continue;
      delivered -= rateOf(rental);
      orders.push({ kind: "drain", instanceId: rental.id });
    }
    let expected = delivered + booting.length * typical;
    let room = roomDph;
    for (const { machine, dph } of offers.toSorted((a, b) => a.dph - b.dph)) {
      if (targetRate === 0 || expected >= targetRate || dph > room) break;
      orders.push({ kind: "rent", offerId: machine.machineId });
      expected += typical;
      room -= dph;
    }
    return orders;
  };
}

export const STRATEGIES = {
  scaler: () => planner({ maxSparePercent: DEFAULT_POLICY.maxSparePercent }),
  "scaler, no spare": () => planner({ maxSparePercent: 0 }),
  "cheapest $/hour first": cheapestFirst,
  "knows true rates": ({ machines }: Market) =>
    planner({
      truth: machines.map((machine) => ({ ...machine, rate: machine.trueRate })),
      maxSparePercent: DEFAULT_POLICY.maxSparePercent,
    }),
} satisfies Record<string, (market: Market) => Strategy>;
