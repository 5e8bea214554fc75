/**
 * The market model. Its numbers are assumptions shaped on the CuZK workload (100 GB of data, a 30-minute benchmark,
 * 25-60 proofs an hour per GPU), not measurements of Vast. Everything is drawn up front from the seed, so every
 * strategy meets the same prices, vacancies, outages and lulls.
 */
export const STEP_MINUTES = 5;
export const STEPS_PER_HOUR = 60 / STEP_MINUTES;
export const HOURS = 7 * 24;
export const STEPS = HOURS * STEPS_PER_HOUR;

export const WORKLOAD = { dataGb: 100, minRate: null, maxCostPerUnit: 0.008 };
export const TARGET_RATE = 500;
export const MAX_DPH = 6;

/** Typical $/hour with disk, and typical rate. `dlperf` is only loosely related to the rate. */
const HARDWARE = [
  { gpuName: "RTX A4000", numGpus: 1, dph: 0.19, rate: 25, dlperf: 20 },
  { gpuName: "RTX 3090", numGpus: 1, dph: 0.25, rate: 35, dlperf: 44 },
  { gpuName: "RTX A5000", numGpus: 1, dph: 0.28, rate: 33, dlperf: 36 },
  { gpuName: "RTX 4080", numGpus: 1, dph: 0.3, rate: 43, dlperf: 58 },
  { gpuName: "RTX 4090", numGpus: 1, dph: 0.38, rate: 54, dlperf: 96 },
  { gpuName: "RTX 5090", numGpus: 1, dph: 0.5, rate: 60, dlperf: 150 },
  { gpuName: "RTX 3090", numGpus: 2, dph: 0.44, rate: 58, dlperf: 86 },
  { gpuName: "A100 PCIE", numGpus: 1, dph: 0.8, rate: 50, dlperf: 100 },
];
const MACHINES = 160;
const HOSTS = 70;
const PRICE_SPREAD = 0.25;
const RATE_SPREAD = 0.15;
const SLOW_MACHINES = 0.1;
const BROKEN_MACHINES = 0.06;
const DAILY_PRICE_DRIFT = 0.05;
const MEAN_VACANT_HOURS = 12;
const MEAN_LET_HOURS = 12;
const MEAN_HOURS_TO_HOST_OUTAGE = 1000;
const MEAN_HOURS_TO_SLOWDOWN = 500;
const LULLS = 2;
const LULL_HOURS = 8;
export const BENCHMARK_NOISE = 0.04;
export const BOOT_FAILURE_CHANCE = 0.04;

export function seededRandom(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  return {
    next,
    between: (low: number, high: number) => low + next() * (high - low),
    /** A log-normal factor around 1. */
    factor: (spread: number) =>
      Math.exp(spread * Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next())),
  };
}
type Random = ReturnType<typeof seededRandom>;

/** Hour by hour, whether a condition that comes and goes is on. */
function spells(random: Random, meanOffHours: number, meanOnHours: number): boolean[] {
  let on = random.next() < meanOnHours / (meanOnHours + meanOffHours);
  return Array.from({ length: HOURS }, () => {
    if (random.next() < 1 / (on ? meanOnHours : meanOffHours)) on = !on;
    return on;
  });
}

function createMachine(random: Random, machineId: number, hostOutages: boolean[][]) {
  const hardware = HARDWARE[Math.floor(random.next() * HARDWARE.length)] as (typeof HARDWARE)[number];
  const hostId = Math.floor(random.next() ** 1.5 * HOSTS);
  const reliability = 1 - Math.min(0.1, 0.01 * random.factor(0.8));
  const inetDown = Math.max(100, 600 * random.factor(0.7));
  // A machine of reliability 0.99 drops out about every ten days.
  const outages = spells(random, 2.4 / (1 - reliability), 4);
  let dph = hardware.dph * random.factor(PRICE_SPREAD);
  return {
    machineId,
    hostId,
    gpuName: hardware.gpuName,
    numGpus: hardware.numGpus,
    dlperf: hardware.dlperf * random.factor(0.08),
    reliability,
    inetDown,
    inetDownCost: random.next() < 0.3 ? 0 : 0.004 * random.factor(0.9),
    trueMegabits: inetDown * random.between(0.5, 1),
    trueRate:
      hardware.rate * random.factor(RATE_SPREAD) * (random.next() < SLOW_MACHINES ? random.between(0.4, 0.7) : 1),
    broken: random.next() < BROKEN_MACHINES,
    dphByDay: Array.from({ length: HOURS / 24 }, () => {
      dph *= random.factor(DAILY_PRICE_DRIFT);
      return dph;
    }),
    vacant: spells(random, MEAN_LET_HOURS, MEAN_VACANT_HOURS),
    down: outages.map((down, hour) => down || Boolean(hostOutages[hostId]?.[hour])),
    halved: spells(random, MEAN_HOURS_TO_SLOWDOWN, 24),
  };
}
export type Machine = ReturnType<typeof createMachine>;

export function createMarket(seed: number) {
  const random = seededRandom(seed);
  const hostOutages = Array.from({ length: HOSTS }, () => spells(random, MEAN_HOURS_TO_HOST_OUTAGE, 4));
  const machines = Array.from({ length: MACHINES }, (_, index) => createMachine(random, index + 1, hostOutages));
  const lulls = Array.from({ length: LULLS }, () => Math.floor(random.between(24, HOURS - 2 * LULL_HOURS)));
  const hasWork = Array.from({ length: HOURS }, (_, hour) => !lulls.some((at) => hour >= at && hour < at + LULL_HOURS));
  return { seed, machines, hasWork };
}
export type Market = ReturnType<typeof createMarket>;
