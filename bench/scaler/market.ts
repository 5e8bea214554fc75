/**
 * The simulator's full-size market, and what befalls its machines. The numbers are assumptions shaped on the CuZK
 * workload, not measurements of Vast. All is drawn from the seed, so every strategy meets the same week.
 */
import { PRESETS } from "../../server/core/workloads/presets";
import { queryOf } from "../../server/core/workloads/query";
import { DAY, HOUR } from "../../server/lib/clock";
import { groupBy } from "../../server/lib/group-by";
import { generateOffers, REAL_MARKET_MACHINES } from "../../server/simulator/model/machines";
import { buildOffer, type Offer } from "../../server/simulator/model/offer";
import { matches } from "../../server/vast/filter/match";
import { luck, type Spell, spells } from "./random";

export const START_MS = Date.parse("2026-03-02T00:00:00Z");
export const timeAt = (hours: number) => new Date(START_MS + Math.round(hours * HOUR));

const { name, filter, diskGb, dataGb, maxCostPerUnit } = PRESETS.cuzk.workload;
export const WORKLOAD = { name, filter, diskGb, dataGb, maxCostPerUnit, minRate: null, bid: null };
export const TARGET_RATE = 500;
export const MAX_DPH = 6;

/** How well the workload suits a GPU model, beyond the simulator's typical rate. Nothing that Vast publishes shows it. */
const FIT_SPREAD = 0.2;
/** The rate grows as this power of the number of GPUs. */
const GPU_SCALING = [0.7, 1] as const;
const DAILY_PRICE_SPREAD = 0.05;
/** The lowest bid, as a share of the price on demand. */
const BID_FLOOR = [0.4, 0.8] as const;
const VACANT_SHARE = 0.28;
/** Another renter then takes the machine, and so ends an interruptible rental on it. Markets and machines differ. */
const VACANT_HOURS = { typical: 12, marketSpread: 0.5, machineSpread: 0.7 };
/** A machine of reliability 0.99 drops out about every ten days. */
const hoursToOutage = (reliability: number) => 2.4 / (1 - reliability);
const HOST_OUTAGES = { off: 1000, on: 4 };
const SLOWDOWNS = { off: 500, on: 24 };
/** A host whose contract ends within the week offers another as short. */
const RENEWAL_DAYS = [0.5, 3] as const;
const LULLS = 2;
const LULL_HOURS = 8;

export interface Machine {
  id: number;
  /** Its offers of 1, 2, 4 and 8 GPUs. Renting one takes them all off the market. */
  slices: Offer[];
  dphPerGpuByDay: number[];
  bidFloor: number;
  /** In hours. */
  contractEnds: number[];
  vacant: Spell[];
  down: Spell[];
  halved: Spell[];
}

/** Every search carries the workload's filter, so offers that could never pass it are dropped to save time. */
function mayPassFilter(): (offer: Offer) => boolean {
  const { dph_total: _price, rentable: _vacancy, ...lasting } = queryOf(filter);
  return ({ fields }) => fields.verification === "verified" && matches(lasting, fields);
}

export function createMarket(seed: number, days = 7, machineCount = REAL_MARKET_MACHINES) {
  const hours = (days * DAY) / HOUR;
  const random = luck(seed);
  const gpuScaling = random.between(...GPU_SCALING);
  const vacantHours = VACANT_HOURS.typical * random.factor(VACANT_HOURS.marketSpread);
  const offers = generateOffers(machineCount, seed, START_MS).map((spec) =>
    buildOffer({ id: 0, machine_id: 0, ...spec }),
  );
  const models = [...new Set(offers.map(({ fields }) => fields.gpu_name))].sort();
  const fits = new Map(models.map((model) => [model, random.factor(FIT_SPREAD)]));
  const passes = mayPassFilter();

  function toMachine([id, all]: [number, [Offer, ...Offer[]]]): Machine[] {
    // V8 keeps a parsed object compact, which makes searches several times quicker.
    const slices: Offer[] = all.filter(passes).map((slice) => JSON.parse(JSON.stringify(slice)));
    if (slices.length === 0) return [];
    const own = luck(seed, id);
    const [{ fields, traits }] = all;
    const oneGpu = traits.trueRate * (fits.get(fields.gpu_name) ?? 1);
    const bidFloor = own.between(...BID_FLOOR);
    for (const slice of slices) slice.traits.trueRate = oneGpu * slice.fields.num_gpus ** gpuScaling;
    const contractEnds: number[] = [];
    let end = ((fields.end_date ?? Number.POSITIVE_INFINITY) * 1000 - START_MS) / HOUR;
    for (; end < hours; end += 24 * own.between(...RENEWAL_DAYS)) contractEnds.push(end);
    const on = vacantHours * own.factor(VACANT_HOURS.machineSpread);
    return [
      {
        id,
        slices,
        bidFloor,
        dphPerGpuByDay: Array.from({ length: days }, () => fields.dph_base * own.factor(DAILY_PRICE_SPREAD)),
        contractEnds: [...contractEnds, end],
        vacant: spells(own, { on, off: (on * (1 - VACANT_SHARE)) / VACANT_SHARE }, hours),
        down: [
          ...spells(own, { off: hoursToOutage(fields.reliability2), on: 4 }, hours),
          ...spells(luck(seed, -fields.host_id), HOST_OUTAGES, hours),
        ],
        halved: spells(own, SLOWDOWNS, hours),
      },
    ];
  }

  const machines = [...groupBy(offers, ({ fields }) => fields.machine_id)].flatMap(toMachine);
  const lulls = Array.from({ length: hours > 48 ? LULLS : 0 }, (): Spell => {
    const from = Math.floor(random.between(24, hours - 2 * LULL_HOURS));
    return [from, from + LULL_HOURS];
  });
  return { seed, hours, machines, lulls };
}
export type Market = ReturnType<typeof createMarket>;
