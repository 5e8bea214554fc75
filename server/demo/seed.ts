import { type Deploying, deploy } from "../core/fleet/deploy";
import { kill } from "../core/fleet/kill";
import type { Uses } from "../core/fleet/services";
import { searchOffers } from "../core/market/offers";
import { benchmarkGate, NO_GATE } from "../core/workloads/benchmark-gate";
import { PRESETS } from "../core/workloads/presets";
import { saveWorkload } from "../core/workloads/save";
import { findWorkload } from "../core/workloads/workloads";
import { DAY, later, SECOND } from "../lib/clock";
import { Refusal } from "../lib/errors";
import type { Simulator } from "../simulator";
import { stallOf } from "../simulator/model/offer";
import { type Actor, type Store, SYSTEM, updateSettings } from "../store";
import { confirmTeardowns, findInstances, forgetVastIds, isLive } from "../store/instances";
import { costs, quotes, searchDays, searches, unmanaged } from "../store/schema";
import { SEARCH_LIMIT } from "../vast/client";
import type { Offer } from "../vast/types";
import { startDemoAutopilot } from "./autopilot";

const ALREADY_RUNNING = 9;
const STILL_BOOTING = 3;
export const VISITOR: Actor = { kind: "operator", name: "demo" };
export const DEMO_WORKLOAD = PRESETS.cuzk.workload.name;

/** The simulator starts empty and hands out the same ids again, so the last run's rentals are closed and forget theirs. */
export async function clearEarlierDemo(store: Store): Promise<void> {
  for (const instance of await findInstances(store.db, isLive)) {
    await kill(store, instance, { actor: SYSTEM, code: "ordered", reason: "The demo was restarted" });
  }
  await confirmTeardowns(store, undefined);
  await forgetVastIds(store.db);
  await store.db.update(costs).set({ vastId: null, closed: true });
  for (const table of [unmanaged, quotes, searches, searchDays]) await store.db.delete(table);
}

async function demoWorkload(services: Uses<"redact">) {
  const { workload } = PRESETS.cuzk;
  const stored = await findWorkload(services.db, workload.name);
  if (stored) return stored;
  await updateSettings(services, VISITOR, { graceSeconds: 15, idleWarnMinutes: 0.5 });
  const deadlines = { loading: 60, registered: 180, params_done: 90, bench_done: 30, running: 60, draining: 60 };
  return saveWorkload(services, VISITOR, {
    ...workload,
    image: "example/cuzk-worker:1.0",
    onstart: null,
    commands: { setup: "fetch-params", benchmark: "cuzk-bench", run: "exec curio run" },
    ports: ["8080/tcp"],
    deadlines,
    limits: { idleMinutes: 1.5, maxHours: 72 },
  });
}

/** Evenly through a list sorted by price, for a mix of hardware. */
function spread<Item>(items: Item[], count: number): Item[] {
  const step = Math.max(1, Math.floor(items.length / count));
  return items.filter((_, index) => index % step === 0).slice(0, count);
}

/** The contract is about to end, and its host wants more for a longer one. */
function proposeExtension(simulator: Simulator, id: number, now: Date): void {
  const inDays = (days: number) => Math.round(later(now, days * DAY).getTime() / SECOND);
  const dph = simulator.rental(id)?.row.dph_base;
  simulator.patch(id, { end_date: inDays(0.8) });
  if (dph) simulator.proposePrice(id, { dph_base: dph * 1.12, end_date: inDays(30) });
}

export async function seedDemo(
  services: Deploying & Uses<"feed" | "log" | "redact" | "signal">,
  simulator: Simulator,
): Promise<void> {
  const workload = await demoWorkload(services);
  simulator.addRental({ label: "notebook", image: "pytorch/pytorch:latest", dph_total: 0.19 });

  const found = await searchOffers(services, { workload: workload.name, limit: SEARCH_LIMIT });
  const hasShortContract = ({ endsAt }: Offer) => endsAt !== null && endsAt < services.clock.now().getTime() + 7 * DAY;
  const offers = found.offers.filter((offer) => !offer.badHost && !hasShortContract(offer));
  const onePerMachine = [...new Map(offers.map((offer) => [offer.machineId, offer])).values()];
  const sound = onePerMachine.filter(({ id, dphTotal }) => {
    const traits = simulator.traits(id);
    return traits && !traits.defect && traits.trueRate > 1.1 * (benchmarkGate(workload, dphTotal) ?? NO_GATE);
  });
  const veterans = spread(sound, ALREADY_RUNNING);
  const newcomers = spread(
    onePerMachine.filter((offer) => !veterans.includes(offer)),
    STILL_BOOTING,
  );

  // So that a visitor sees a start-up error killed, and its host banned.
  const faulty = onePerMachine.find(({ id }) => stallOf(simulator.traits(id)?.defect));
  if (faulty && !newcomers.includes(faulty)) newcomers.push(faulty);

  const hurried = new Set<number | undefined>(veterans.map((offer) => offer.id));
  const stopHurrying = services.feed.subscribe((events) => {
    if (!events.some((event) => event.type === "transition" && event.to === "loading")) return;
    for (const { id, offerId } of simulator.rentals()) {
      if (!hurried.delete(offerId)) continue;
      simulator.fastForward(id);
      if (offerId === veterans[0]?.id) proposeExtension(simulator, id, services.clock.now());
    }
    if (hurried.size === 0) stopHurrying();
  });
  for (const offer of [...veterans, ...newcomers]) {
    await deploy(services, VISITOR, { offerId: offer.id, workload: workload.name }).catch((error) => {
      // A visitor may have lowered the caps in an earlier run.
      if (!(error instanceof Refusal)) throw error;
    });
  }
  await startDemoAutopilot(services, workload.name);
}
