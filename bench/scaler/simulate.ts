import type { PastResult } from "../../server/core/market/estimate";
import { benchmarkGate } from "../../server/core/workloads/benchmark-gate";
import { HOUR } from "../../server/lib/clock";
import type { PlannedAction } from "../../server/store/shapes/plans";
import { DEFAULT_DEADLINES, type State } from "../../server/store/shapes/states";
import {
  BENCHMARK_NOISE,
  BOOT_FAILURE_CHANCE,
  MAX_DPH,
  type Machine,
  type Market,
  STEPS,
  STEPS_PER_HOUR,
  seededRandom,
  TARGET_RATE,
  WORKLOAD,
} from "./market";

const WARM_UP_HOURS = 6;
const IDLE_HOURS_BEFORE_SHRINKING = 1;
const IMAGE_PULL_HOURS = 5 / 60;
const BENCHMARK_HOURS = 0.5;
const DRAIN_HOURS = 10 / 60;
const HOURS_TO_NOTICE_SLOWDOWN = 0.5;
const LIVE_RATE_NOISE = 0.04;
const BAN_HOURS = 24;

export interface Rental {
  id: number;
  machine: Machine;
  dph: number;
  state: State;
  /** When the boot ends, well or badly; for a draining worker, when it goes. */
  dueAt: number;
  boots: boolean;
  benchRate: number;
  /** Output over the last whole hour, as its heartbeats count it. */
  liveRate: number | null;
  silentHours: number;
  slowHours: number;
  degraded: boolean;
}

/** What a strategy is shown. Only the all-knowing one reads a machine's `trueRate`. */
export interface View {
  hours: number;
  targetRate: number;
  rentals: readonly Rental[];
  offers: readonly { machine: Machine; dph: number }[];
  results: readonly PastResult[];
  lostAtMs: readonly number[];
  roomDph: number;
}
export type Order =
  { kind: "rent"; offerId: number } | Pick<Extract<PlannedAction, { instanceId: number }>, "kind" | "instanceId">;
export type Strategy = (view: View) => Order[];

function rent(seed: number, machine: Machine, dph: number, hours: number, attempt: number): Rental {
  // Luck belongs to the machine and the attempt, so that strategies which rent alike fare alike.
  const random = seededRandom(seed * 1_000_003 + machine.machineId * 1009 + attempt);
  const starts = !machine.broken && random.next() >= BOOT_FAILURE_CHANCE;
  const fetchHours = (WORKLOAD.dataGb * 8000) / machine.trueMegabits / 3600;
  const fetches = fetchHours <= DEFAULT_DEADLINES.registered / 3600;
  const bootHours = !starts
    ? DEFAULT_DEADLINES.loading / 3600
    : IMAGE_PULL_HOURS + (fetches ? fetchHours + BENCHMARK_HOURS : DEFAULT_DEADLINES.registered / 3600);
  return {
    id: machine.machineId * 1000 + attempt,
    machine,
    dph,
    state: "registered",
    dueAt: hours + bootHours,
    boots: starts && fetches,
    benchRate: machine.trueRate * random.factor(BENCHMARK_NOISE),
    liveRate: null,
    silentHours: 0,
    slowHours: 0,
    degraded: false,
  };
}

/** Plays one week. The manager's part (deadlines, the gate, expiring bans, the cap) is the same for every strategy. */
export function simulate(market: Market, strategy: Strategy) {
  const stepHours = 1 / STEPS_PER_HOUR;
  const results: PastResult[] = [];
  const lostAtMs: number[] = [];
  const bannedUntil = new Map<Machine, number>();
  const attempts = new Map<Machine, number>();
  const total = { dollars: 0, units: 0, unitsUpToTarget: 0, stepsAtTarget: 0, stepsWithWork: 0, rentals: 0 };
  let rentals: Rental[] = [];
  let idleHours = 0;

  function advance(rental: Rental, hours: number): void {
    const { machine } = rental;
    const hour = Math.floor(hours);
    const record = (rate: number | null) => results.push({ ...machine, rate });
    const fail = () => {
      rental.state = "killed";
      bannedUntil.set(machine, hours + BAN_HOURS);
    };
    rental.silentHours = machine.down[hour] ? rental.silentHours + stepHours : 0;
    if (rental.silentHours > DEFAULT_DEADLINES.running / 3600) {
      if (rental.state === "running") lostAtMs.push(hours * HOUR);
      record(null);
      fail();
    } else if (rental.state === "draining") {
      if (hours >= rental.dueAt) rental.state = "killed";
    } else if (rental.state === "running") {
      rental.slowHours = machine.halved[hour] ? rental.slowHours + stepHours : 0;
      const degraded = rental.slowHours >= HOURS_TO_NOTICE_SLOWDOWN;
      if (degraded && !rental.degraded) lostAtMs.push(hours * HOUR);
      if (degraded) bannedUntil.set(machine, hours + BAN_HOURS);
      rental.degraded = degraded;
      if (Number.isInteger(hours) && hours >= rental.dueAt + 1) {
        const noise = seededRandom(market.seed * 999_983 + machine.machineId * 211 + hour).factor(LIVE_RATE_NOISE);
        rental.liveRate = machine.trueRate * noise;
      }
    } else if (hours >= rental.dueAt) {
      if (machine.halved[hour]) rental.benchRate /= 2;
      record(rental.boots ? rental.benchRate : null);
      if (rental.boots && rental.benchRate >= (benchmarkGate(WORKLOAD, rental.dph) ?? 0)) rental.state = "running";
      else fail();
    }
  }

  for (let step = 0; step < STEPS; step++) {
    const hours = step / STEPS_PER_HOUR;
    const hour = Math.floor(hours);
    const priceOf = (machine: Machine) => machine.dphByDay[Math.floor(hour / 24)] as number;
    for (const rental of rentals) advance(rental, hours);
    rentals = rentals.filter((rental) => rental.state !== "killed");
    idleHours = market.hasWork[hour] ? 0 : idleHours + stepHours;

    const rented = new Set(rentals.map((rental) => rental.machine));
    const offers = market.machines
      .filter((machine) => machine.vacant[hour] && !machine.down[hour] && !rented.has(machine))
      .filter((machine) => (bannedUntil.get(machine) ?? 0) <= hours && priceOf(machine) <= 0.9)
      .map((machine) => ({ machine, dph: priceOf(machine) }));
    const spend = () => rentals.reduce((sum, rental) => sum + rental.dph, 0);
    const targetRate = idleHours > IDLE_HOURS_BEFORE_SHRINKING ? 0 : TARGET_RATE;

    for (const order of strategy({
      hours,
      targetRate,
      rentals,
      offers,
      results,
      lostAtMs,
      roomDph: MAX_DPH - spend(),
    })) {
      if (order.kind === "rent") {
        const offer = offers.find(({ machine }) => machine.machineId === order.offerId);
        if (!offer || spend() + offer.dph > MAX_DPH + 1e-9) throw new Error(`Offer ${order.offerId} cannot be rented`);
        const attempt = (attempts.get(offer.machine) ?? 0) + 1;
        attempts.set(offer.machine, attempt);
        rentals.push(rent(market.seed, offer.machine, offer.dph, hours, attempt));
        total.rentals += 1;
        if (!offer.machine.broken) total.dollars += WORKLOAD.dataGb * offer.machine.inetDownCost;
      } else {
        const rental = rentals.find(({ id }) => id === order.instanceId) as Rental;
        rental.state = "draining";
        rental.dueAt = order.kind === "drain" ? hours + DRAIN_HOURS : hours;
      }
    }

    total.dollars += spend() * stepHours;
    if (!market.hasWork[hour]) continue;
    const output = rentals
      .filter(({ state, machine }) => state === "running" && !machine.down[hour])
      .reduce((sum, { machine }) => sum + machine.trueRate * (machine.halved[hour] ? 0.5 : 1), 0);
    total.units += output * stepHours;
    total.unitsUpToTarget += Math.min(output, TARGET_RATE) * stepHours;
    if (hours < WARM_UP_HOURS) continue;
    total.stepsWithWork += 1;
    if (output >= TARGET_RATE) total.stepsAtTarget += 1;
  }

  return {
    costPerUnit: total.dollars / total.units,
    costPerUnitUpToTarget: total.dollars / total.unitsUpToTarget,
    timeAtTarget: total.stepsAtTarget / total.stepsWithWork,
    rentals: total.rentals,
  };
}
export type Outcome = ReturnType<typeof simulate>;
