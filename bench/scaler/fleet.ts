import { downloadCostOf, type PastResult } from "../../server/core/market/estimate";
import { benchmarkGate } from "../../server/core/workloads/benchmark-gate";
import type { Death } from "../../server/features/autopilot/scaler/losses";
import { sum } from "../../server/lib/sum";
import { type Offer as Listing, stallOf, storageDph } from "../../server/simulator/model/offer";
import { KILL_KINDS, type KillCode } from "../../server/store/shapes/kill-codes";
import { DEFAULT_SETTINGS } from "../../server/store/shapes/settings";
import { DEFAULT_DEADLINES, type State } from "../../server/store/shapes/states";
import type { Listings } from "./listings";
import { type Machine, timeAt, WORKLOAD } from "./market";
import { during, luck } from "./random";

const IMAGE_PULL_HOURS = 5 / 60;
const BENCHMARK_HOURS = 0.5;
const DRAIN_HOURS = 10 / 60;
const HOURS_TO_NOTICE = { startupError: 10 / 60, slowDownload: 20 / 60, slowdown: 0.5 };
const BOOT_FAILURE_CHANCE = 0.04;
const MEASUREMENT_NOISE = 0.04;
/** What a download gets of the listed speed. */
const LINK_SHARE = [0.5, 1] as const;

export interface Rental {
  id: number;
  offerId: number;
  machine: Machine;
  rig: { machineId: number; hostId: number; gpuName: string; numGpus: number };
  traits: Listing["traits"];
  dph: number;
  dphStorage: number;
  bid: number | null;
  state: State;
  /** These times are in hours. */
  rentedAt: number;
  endsAt: number;
  provenAt: number | null;
  /** When the boot ends, well or badly; for a draining worker, when it goes. */
  dueAt: number;
  /** How the boot is going to fail. */
  doom: KillCode | null;
  megabits: number;
  benchRate: number;
  /** Output over the last whole hour, as its heartbeats count it. */
  liveRate: number | null;
  slowSince: number | null;
  degraded: boolean;
}

const hasStruck = (defect: "dies" | "halves", { traits, rentedAt }: Rental, hours: number) =>
  traits.defect === defect && hours >= rentedAt + traits.defectAfterSeconds / 3600;
const isHalved = (rental: Rental, hours: number) =>
  during(rental.machine.halved, hours) || hasStruck("halves", rental, hours);
export const trueRateOf = (rental: Rental, hours: number) =>
  rental.traits.trueRate * (isHalved(rental, hours) ? 0.5 : 1);

/** Our rentals, and the manager's part in their lives: deadlines, the gate and bans. It is the same for every strategy. */
export class Fleet {
  rentals: Rental[] = [];
  /** Newest first. */
  readonly results: PastResult[] = [];
  readonly deaths: (Death & Pick<Rental, "bid">)[] = [];
  dollars = 0;
  rented = 0;
  private readonly bannedUntil = new Map<number, number>();
  private readonly attempts = new Map<Machine, number>();

  constructor(
    private readonly seed: number,
    private readonly listings: Listings,
  ) {}

  get dph(): number {
    return sum(this.rentals, ({ dph }) => dph);
  }

  isBanned(machineId: number, hours: number): boolean {
    return (this.bannedUntil.get(machineId) ?? 0) > hours;
  }

  rent(listing: Listing, bid: number | null, hours: number): void {
    const { fields, traits } = listing;
    const machine = this.listings.take(listing);
    const attempt = (this.attempts.get(machine) ?? 0) + 1;
    this.attempts.set(machine, attempt);
    const random = luck(this.seed, machine.id, attempt);
    const megabits = fields.inet_down * luck(this.seed, machine.id, 0).between(...LINK_SHARE);
    const fetchHours = (WORKLOAD.dataGb * 8000) / megabits / 3600;
    const neverCalls = random.chance(BOOT_FAILURE_CHANCE) || traits.defect === "no_network";

    function boot(): [doom: KillCode | null, hours: number, shareFetched: number] {
      if (stallOf(traits.defect)) return ["pull_error", HOURS_TO_NOTICE.startupError, 0];
      if (neverCalls) return ["loading_deadline", DEFAULT_DEADLINES.loading / 3600, 0];
      if (fetchHours <= DEFAULT_DEADLINES.registered / 3600)
        return [null, IMAGE_PULL_HOURS + fetchHours + BENCHMARK_HOURS, 1];
      return ["slow_download", HOURS_TO_NOTICE.slowDownload, HOURS_TO_NOTICE.slowDownload / fetchHours];
    }
    const [doom, bootHours, shareFetched] = boot();
    const dphStorage = storageDph(fields.storage_cost, WORKLOAD.diskGb);
    this.dollars += shareFetched * downloadCostOf({ inetDownCost: fields.inet_down_cost }, WORKLOAD.dataGb);
    this.rentals.push({
      id: ++this.rented,
      offerId: fields.id,
      rig: { machineId: machine.id, hostId: fields.host_id, gpuName: fields.gpu_name, numGpus: fields.num_gpus },
      ...{ machine, traits, bid, dphStorage, doom, megabits },
      dph: (bid ?? fields.dph_base) + dphStorage,
      state: "loading",
      rentedAt: hours,
      endsAt: machine.contractEnds.find((end) => end > hours) ?? hours,
      dueAt: hours + bootHours,
      benchRate: traits.trueRate * random.factor(MEASUREMENT_NOISE),
      ...{ provenAt: null, liveRate: null, slowSince: null, degraded: false },
    });
  }

  remove(id: number, how: "drain" | "cancel", hours: number): void {
    const rental = this.rentals.find((each) => each.id === id);
    if (!rental) return;
    if (how === "cancel") this.end(rental, "ordered", hours);
    else Object.assign(rental, { state: "draining", dueAt: hours + DRAIN_HOURS });
  }

  /** Vast bills only the disk until the container is up. */
  bill(forHours: number): void {
    this.dollars +=
      forHours * sum(this.rentals, ({ state, dph, dphStorage }) => (state === "loading" ? dphStorage : dph));
  }

  output(hours: number): number {
    return sum(this.rentals, (rental) => (rental.state === "running" ? trueRateOf(rental, hours) : 0));
  }

  moveTo(hours: number): void {
    for (const rental of this.rentals) {
      const code = this.mishapOf(rental, hours) ?? this.advance(rental, hours);
      if (code) this.end(rental, code, hours);
    }
  }

  private mishapOf(rental: Rental, hours: number): KillCode | null {
    if (hours >= rental.endsAt) return "expired";
    if (during(rental.machine.down, hours)) return "offline";
    if (rental.bid !== null && !during(rental.machine.vacant, hours)) return "outbid";
    return hasStruck("dies", rental, hours) ? "exited" : null;
  }

  private advance(rental: Rental, hours: number): KillCode | null {
    const isDue = hours >= rental.dueAt - 1e-9;
    if (rental.state === "draining") return isDue ? "drained" : null;
    if (rental.state === "running") {
      rental.slowSince = isHalved(rental, hours) ? (rental.slowSince ?? hours) : null;
      rental.degraded = rental.slowSince !== null && hours - rental.slowSince >= HOURS_TO_NOTICE.slowdown;
      if (Number.isInteger(hours) && hours >= rental.dueAt + 1) {
        rental.liveRate = rental.traits.trueRate * luck(this.seed, rental.machine.id, -hours).factor(MEASUREMENT_NOISE);
      }
      return null;
    }
    if (rental.doom !== "pull_error" && hours >= rental.rentedAt + IMAGE_PULL_HOURS - 1e-9) rental.state = "registered";
    if (!isDue) return null;
    if (rental.doom) return rental.doom;
    if (isHalved(rental, hours)) rental.benchRate /= 2;
    this.results.unshift({ ...rental.rig, rate: rental.benchRate });
    if (rental.benchRate < (benchmarkGate(WORKLOAD, rental.dph) ?? 0)) return "benchmark";
    Object.assign(rental, { state: "running", provenAt: hours });
    return null;
  }

  private end(rental: Rental, killCode: KillCode, hours: number): void {
    const { machine, rig, degraded, bid } = rental;
    const { failure, bans } = KILL_KINDS[killCode];
    const inetDown = killCode === "slow_download" ? rental.megabits : null;
    if (failure && killCode !== "benchmark") this.results.unshift({ ...rig, rate: null, inetDown });
    if (bans && rental.provenAt === null) this.bannedUntil.set(machine.id, hours + DEFAULT_SETTINGS.autoBanHours);
    const provenAt = rental.provenAt === null ? null : timeAt(rental.provenAt);
    const killedAt = timeAt(hours);
    this.deaths.push({ machineId: machine.id, killCode, killedAt, provenAt, degraded, bid, failureCause: null });
    this.rentals = this.rentals.filter((other) => other !== rental);
    this.listings.release(machine);
  }
}
