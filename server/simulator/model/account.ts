import { type Clock, SECOND } from "../../lib/clock";
import { Ledger } from "./ledger";
import { Market } from "./market";
import { type Offer, STARTUP_DEFECTS, stallOf } from "./offer";
import type { Quirks } from "./options";
import { type CreateBody, Rental, type RentalFields, type Statuses } from "./rental";

export const ALL_RUNNING = { intended_status: "running", cur_state: "running", next_state: "running" };
export const ALL_STOPPED = { intended_status: "stopped", cur_state: "stopped", next_state: "stopped" };

const COMPUTE_BILLED: readonly unknown[] = ["running", "frozen", "rebooting", "recycling", "unknown"];
const PULL_GIVES_UP_SECONDS = 7 * 60;

interface AccountSettings {
  clock: Clock;
  credit: number;
  pace: number;
  bootSeconds: number;
  quirks: Quirks;
}

/** One Vast account: its rentals, how they boot and stop, and what they cost. */
export class Account {
  readonly market = new Market();
  readonly ledger: Ledger;
  readonly quirks: Quirks;
  readonly live = new Map<number, Rental>();
  readonly history: Rental[] = [];
  /** How many unfiltered listings have begun. */
  listings = 0;
  onChange: (rental: Rental) => void = () => {};
  private lastId = 41_000_000;

  constructor(private readonly settings: AccountSettings) {
    this.quirks = settings.quirks;
    this.ledger = new Ledger(settings.clock, settings.credit, () => this.stopForCredit());
  }

  get now(): number {
    return this.ledger.now;
  }

  /** Makes the contract; `start` then boots it. */
  open(offer: Offer, body: CreateBody, id = ++this.lastId): Rental {
    const rental = new Rental(id, offer, body, this.now);
    this.live.set(id, rental);
    this.history.push(rental);
    return rental;
  }

  /** The one way that a rental's fields change, so that billing and its worker always follow. */
  update(rental: Rental, fields: Partial<RentalFields> = {}): void {
    rental.accrue(this.now);
    const wasUp = rental.containerIsUp;
    Object.assign(rental.row, fields);
    if (!wasUp && rental.containerIsUp) rental.boots++;
    const billing = this.billingFor(rental);
    this.ledger.dph += billing.gpu + billing.disk - rental.billing.gpu - rental.billing.disk;
    rental.billing = billing;
    if (rental.row.end_date !== rental.expiry) this.bookExpiry(rental);
    this.onChange(rental);
  }

  hasExpired({ row }: Rental): boolean {
    return row.end_date !== null && row.end_date * SECOND <= this.now;
  }

  /** Changes the status and drops whatever was going to happen to the container. */
  interrupt(rental: Rental, fields: Partial<RentalFields> = {}): void {
    rental.epoch++;
    rental.bootSteps = [];
    this.update(rental, fields);
  }

  /** Returns false if the start is queued, because the GPUs are let to someone else. */
  start(rental: Rental): boolean {
    // A container whose stop is under way never goes down.
    if (rental.containerIsUp && rental.row.intended_status === "stopped") this.interrupt(rental, ALL_RUNNING);
    if (rental.containerIsUp || rental.bootSteps.length > 0) return true;
    rental.stoppedForCredit = false;
    if (rental.gpusTaken) {
      this.interrupt(rental, { ...ALL_RUNNING, cur_state: "stopped" });
      return false;
    }
    this.interrupt(rental, ALL_RUNNING);
    const { bootSeconds } = this.settings;
    if (rental.boots > 0) {
      this.bootStep(rental, bootSeconds / 4, () => this.runContainer(rental));
      return true;
    }
    const pulling = { actual_status: "loading", status_msg: `Pulling from ${rental.image}\n` };
    this.bootStep(rental, bootSeconds / 5, () => this.update(rental, pulling));
    this.bootStep(rental, bootSeconds, () => this.finishPull(rental));
    return true;
  }

  finishBoot(rental: Rental): void {
    while (rental.bootSteps.length > 0) rental.bootSteps.shift()?.();
  }

  stop(rental: Rental): void {
    rental.stoppedForCredit = false;
    this.interrupt(rental, { ...ALL_STOPPED, actual_status: this.quirks.stoppedStatus });
  }

  /** A stop through the API. A running container takes a while to go down, and bills meanwhile. */
  orderStop(rental: Rental): void {
    const delayMs = this.paced(this.quirks.stopSeconds);
    if (!rental.containerIsUp || delayMs === 0) this.stop(rental);
    else if (rental.row.intended_status !== "stopped") {
      this.interrupt(rental, { intended_status: "stopped", next_state: "stopped" });
      this.unlessInterrupted(rental, delayMs, () => this.stop(rental));
    }
  }

  reboot(rental: Rental): void {
    this.interrupt(rental, { actual_status: this.quirks.rebootingStatus });
    this.bootStep(rental, this.quirks.rebootSeconds, () => this.runContainer(rental));
  }

  /** The container's main process ends. */
  exit(rental: Rental): void {
    this.interrupt(rental, { actual_status: "exited" });
    const delay = this.quirks.restartAfterExitSeconds;
    if (delay !== null) this.unlessInterrupted(rental, delay * SECOND, () => this.runContainer(rental));
  }

  destroy(rental: Rental, afterSeconds = this.quirks.destroySeconds): void {
    if (afterSeconds > 0) {
      this.ledger.after(afterSeconds * SECOND, () => this.destroy(rental, 0));
      return;
    }
    if (!this.live.delete(rental.id)) return;
    rental.destroyedAt = new Date(this.now);
    this.interrupt(rental, { cur_state: "unloaded", next_state: "unloaded" });
    this.market.release(rental.offerId, rental.id);
  }

  transfer(rental: Rental, { down = 0, up = 0 }: { down?: number; up?: number }): void {
    const [bwd, bwu] = [down * rental.row.inet_down_cost || 0, up * rental.row.inet_up_cost || 0];
    const charges = rental.chargesAt(this.now);
    charges.bwd += bwd;
    charges.bwu += bwu;
    rental.trafficGb.down += down;
    rental.trafficGb.up += up;
    this.ledger.credit -= bwd + bwu;
  }

  setCredit(credit: number): void {
    this.ledger.setCredit(credit);
    if (credit <= 0 || !this.quirks.restartAfterTopUp) return;
    for (const rental of this.live.values()) if (rental.stoppedForCredit) this.start(rental);
  }

  private stopForCredit(): void {
    for (const rental of this.live.values()) {
      if (rental.row.intended_status === "stopped" && !rental.containerIsUp) continue;
      this.stop(rental);
      rental.stoppedForCredit = true;
    }
  }

  private bookExpiry(rental: Rental): void {
    rental.expiry = rental.row.end_date;
    if (rental.expiry === null) return;
    this.ledger.after(Math.max(0, Math.ceil(rental.expiry * SECOND - this.now)), () => {
      if (!rental.destroyedAt && this.hasExpired(rental)) this.stop(rental);
    });
  }

  private stallFor({ image, traits, row }: Rental): readonly [status: string, message: string] | undefined {
    const { brokenImages, imagesWithoutSsh } = this.quirks;
    if (brokenImages.includes(image)) return ["loading", `Error response from daemon: manifest for ${image} not found`];
    if (row.image_runtype !== "args" && imagesWithoutSsh.test(image)) return STARTUP_DEFECTS.build_error;
    return stallOf(traits.defect);
  }

  private finishPull(rental: Rental): void {
    const [status, message] = this.stallFor(rental) ?? [];
    if (status !== "loading") this.transfer(rental, { down: this.quirks.imageGb });
    if (!status) this.runContainer(rental);
    else this.update(rental, { actual_status: status, status_msg: `${message}\n` });
    if (status === "loading") {
      this.unlessInterrupted(rental, this.paced(PULL_GIVES_UP_SECONDS), () => this.update(rental, ALL_STOPPED));
    }
  }

  private runContainer(rental: Rental): void {
    const { traits } = rental;
    if (traits.defect === "no_network") rental.activity = "idle";
    this.update(rental, runningStatuses(rental.image));
    if (!traits.defect) return;
    this.unlessInterrupted(rental, this.paced(traits.defectAfterSeconds), () => {
      if (traits.defect === "dies") this.exit(rental);
      if (traits.defect === "halves") Object.assign(traits, { trueRate: traits.trueRate / 2, defect: undefined });
    });
  }

  private bootStep(rental: Rental, seconds: number, step: () => void): void {
    rental.bootSteps.push(step);
    this.unlessInterrupted(rental, this.paced(seconds), () => {
      if (rental.bootSteps[0] === step) rental.bootSteps.shift()?.();
    });
  }

  private unlessInterrupted(rental: Rental, ms: number, run: () => void): void {
    const { epoch } = rental;
    this.ledger.after(ms, () => {
      if (rental.epoch === epoch) run();
    });
  }

  private paced(seconds: number): number {
    return (seconds * SECOND) / this.settings.pace;
  }

  private billingFor(rental: Rental): Rental["billing"] {
    const { status, row } = rental;
    if (rental.destroyedAt || status === "offline") return { gpu: 0, disk: 0 };
    const crashed = status === "exited" && row.cur_state === "running";
    const computeBilled = COMPUTE_BILLED.includes(status) || (crashed && this.quirks.exitedBillsCompute);
    return { gpu: computeBilled ? Number(row.dph_base) || 0 : 0, disk: rental.storageDph };
  }
}

export function runningStatuses(image: string): Statuses {
  return { ...ALL_RUNNING, actual_status: "running", status_msg: `success, running ${image.replace(":", "_")}/ssh` };
}
