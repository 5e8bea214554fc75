import { type Defect, type OfferSpec, STARTUP_DEFECTS } from "./offer";
import { type Random, round, seededRandom } from "./random";

export const REAL_MARKET_MACHINES = 7_357;
const VACANT_SHARE = 0.28;
/** With this chance of listing each larger slice, the real market's machines make its 13,000 offers. */
const SLICE_CHANCE = 0.58;

/** Per GPU: $/h and proofs/h are typical values, and `share` is the model's weight in the market. */
const GPU_MODELS = [
  { name: "RTX 4090", share: 7, ram: 24564, cap: 890, dlperf: 96, tflops: 81.4, watts: 450, dph: 0.31, rate: 53 },
  { name: "RTX 3090", share: 4, ram: 24576, cap: 860, dlperf: 44, tflops: 35.3, watts: 350, dph: 0.16, rate: 32 },
  { name: "RTX 5090", share: 4, ram: 32607, cap: 1200, dlperf: 160, tflops: 108, watts: 575, dph: 0.45, rate: 72 },
  { name: "RTX 5070 Ti", share: 2, ram: 16303, cap: 1200, dlperf: 66, tflops: 44, watts: 300, dph: 0.17, rate: 35 },
  { name: "RTX A6000", share: 2, ram: 49140, cap: 860, dlperf: 52, tflops: 38.7, watts: 300, dph: 0.33, rate: 44 },
  { name: "L40S", share: 2, ram: 46068, cap: 890, dlperf: 105, tflops: 91.6, watts: 350, dph: 0.5, rate: 72 },
  { name: "A100 SXM4", share: 1, ram: 81920, cap: 800, dlperf: 120, tflops: 19.5, watts: 400, dph: 0.72, rate: 84 },
  { name: "H100 SXM", share: 1, ram: 81559, cap: 900, dlperf: 340, tflops: 53.5, watts: 700, dph: 1.7, rate: 135 },
  { name: "RTX 3060", share: 1, ram: 12288, cap: 860, dlperf: 12, tflops: 12.7, watts: 170, dph: 0.06, rate: 11 },
].flatMap((model) => Array<typeof model>(model.share).fill(model));

const CPUS = [
  { cpu_name: "AMD EPYC 7543 32-Core Processor", cpu_cores: 128, cpu_ghz: 2.8 },
  { cpu_name: "AMD EPYC 7B13 64-Core Processor", cpu_cores: 256, cpu_ghz: 2.25 },
  { cpu_name: "AMD EPYC 9354 32-Core Processor", cpu_cores: 128, cpu_ghz: 3.25 },
  { cpu_name: "AMD Ryzen Threadripper PRO 5975WX", cpu_cores: 64, cpu_ghz: 3.6 },
  { cpu_name: "Xeon Gold 6338", cpu_cores: 128, cpu_ghz: 2 },
];
const DESKTOP = { cpu_name: "AMD Ryzen 9 5900X 12-Core Processor", cpu_cores: 24, cpu_ghz: 3.7 };

const PLACES = `Texas, US|California, US|Oregon, US|North Carolina, US|, US|Quebec, CA|Sweden, SE|Norway, NO|Germany, DE
Poland, PL|Czechia, CZ|Spain, ES|Iceland, IS|Japan, JP|South Korea, KR|Taiwan, TW|Vietnam, VN`.split(/[|\n]/);

const CURRENT_DRIVERS = [
  { driver_version: "580.65.06", cuda_max_good: 13 },
  { driver_version: "580.95.05", cuda_max_good: 13 },
  { driver_version: "590.44.01", cuda_max_good: 13.1 },
];
const OLD_DRIVER = { driver_version: "570.86.10", cuda_max_good: 12.8 };

const STALLS = Object.keys(STARTUP_DEFECTS) as Defect[];
/** Two in five stall at start-up. */
const drawDefect = (random: Random): Defect =>
  random.pick(random.chance(0.4) ? STALLS : (["no_network", "dies", "halves"] as const));

/** The offers of a varied market. The same seed gives the same machines. */
export function generateOffers(machines: number, seed: number, now: number): OfferSpec[] {
  const random = seededRandom(seed);
  return Array.from({ length: machines }, (_, index) => machineOffers(index, random, now)).flat();
}

function machineOffers(index: number, random: Random, now: number): OfferSpec[] {
  const gpu = random.pick(GPU_MODELS);
  const desktop = random.chance(0.1);
  const cpu = desktop ? DESKTOP : random.pick(CPUS);
  const installedGpus = desktop ? 1 : random.pick([1, 2, 2, 4, 4, 8]);
  const link = random.chance(0.1) ? random.between(60, 220) : random.pick([500, 900, 900, 2400, 7000]);
  const trafficCost = random.pick([0, 0.001, 0.002, 0.003, 0.005, 0.01]);
  const dph = gpu.dph * random.between(0.8, 1.25);
  const speed = random.chance(0.12) ? random.between(0.45, 0.7) : random.between(0.92, 1.15);
  const contractDays = random.chance(0.1) ? random.between(0.05, 3) : random.between(20, 180);
  const machine = {
    ...cpu,
    ...(random.chance(0.1) ? OLD_DRIVER : random.pick(CURRENT_DRIVERS)),
    machine_id: 10_000 + index * 5 + Math.floor(random.between(0, 5)),
    host_id: 900 + Math.floor(index / 3),
    gpu_name: gpu.name,
    gpu_ram: gpu.ram,
    gpu_max_power: gpu.watts,
    compute_cap: gpu.cap,
    pci_gen: random.pick([3, 4, 4, 5]),
    cpu_ram: desktop ? 64_200 : random.pick([257_600, 257_600, 386_500, 515_600, 1_031_800]),
    disk_space: round(random.between(200, 3500), 1),
    disk_bw: round(random.between(500, 6500), 1),
    inet_down: round(link * random.between(0.85, 1.05), 1),
    inet_up: round(link * random.between(0.5, 1), 1),
    inet_down_cost: trafficCost,
    inet_up_cost: trafficCost,
    storage_cost: random.pick([0.1, 0.12, 0.15, 0.15, 0.2, 0.3]),
    geolocation: random.chance(0.02) ? null : random.pick(PLACES),
    reliability2: round(1 - random.between(0.03, 0.25) ** 2, 4),
    verification: random.chance(0.08) ? "unverified" : "verified",
    hosting_type: !desktop && random.chance(0.3) ? 1 : 0,
    static_ip: random.chance(0.7),
    rentable: random.chance(VACANT_SHARE),
    end_date: Math.round(now / 1000 + contractDays * 86_400),
    defect: random.chance(0.12) ? drawDefect(random) : undefined,
    defectAfterSeconds: random.between(3, 24) * 3600,
  };
  const sizes = [1, 2, 4, 8].filter((count) => count === 1 || (count <= installedGpus && random.chance(SLICE_CHANCE)));
  return sizes.map((count) => ({
    ...machine,
    num_gpus: count,
    gpu_frac: count / installedGpus,
    cpu_cores_effective: (cpu.cpu_cores * count) / installedGpus,
    dph_base: round(dph * count, 4),
    min_bid: round(dph * count * 0.6, 4),
    dlperf: round(gpu.dlperf * count * random.between(0.95, 1.05), 1),
    total_flops: round(gpu.tflops * count, 1),
    // Synthesis runs on the CPU, so a second GPU adds less than the first.
    trueRate: round(gpu.rate * speed * count ** 0.85, 1),
  }));
}
