import { randomBytes } from "node:crypto";
import { DAY, HOUR } from "../../lib/clock";
import { type Offer, type OfferFields, type Row, storageDph, type Traits } from "./offer";

/** What the workload in the container is doing; it shapes the telemetry. */
export type Activity = "idle" | "fetch" | "benchmark" | "start" | "work";

export type Statuses = {
  actual_status: string | null;
  intended_status: string;
  cur_state: string;
  next_state: string;
  status_msg: string | null;
};

/** A rental's stored fields. Those that change by themselves are added when it is shown. */
export type RentalFields = Omit<OfferFields, "rentable"> &
  Statuses & { label: string | null; start_date: number; is_bid: boolean } & Row;

export interface CreateBody extends Row {
  image: string;
  env?: Record<string, string> | null;
  label?: string | null;
  onstart?: string | null;
  disk?: number | null;
  price?: number | null;
  runtype?: string | null;
}

export type Charges = Record<"gpu" | "disk" | "bwd" | "bwu", number>;

export class Rental {
  readonly offerId: number;
  readonly machineId: number;
  readonly image: string;
  readonly env: Record<string, string>;
  readonly onstart: string | null;
  /** The container's CONTAINER_API_KEY. */
  readonly apiKey = randomBytes(32).toString("hex");
  readonly createdAt: Date;
  destroyedAt: Date | null = null;
  readonly row: RentalFields;
  readonly traits: Traits;

  /** How many times the container has started. */
  boots = 0;
  /** The boot steps still to come, so that they can be hurried. */
  bootSteps: (() => void)[] = [];
  /** Raised to cancel what is scheduled for the container. */
  epoch = 0;
  activity: Activity = "work";
  /** The worker is to pass its remaining phases at once. */
  hurried = false;
  hasParameters = false;
  gpusTaken = false;
  stoppedForCredit = false;
  /** The `end_date` at which it is booked to expire. */
  expiry: number | null = null;
  /** The host is disconnected: `row` keeps the last status that it reported. */
  offline = false;
  /** The last full listing that omits it. */
  hiddenThrough = 0;
  containerLog: string | undefined;
  /** The public keys that were attached to it. No SSH server is simulated. */
  readonly sshKeys: string[] = [];
  /** The host's offer to extend the contract at a higher price. */
  proposal: { id: number; dph_base: number; end_date: number } | null = null;

  /** Dollars per hour now billed. */
  billing = { gpu: 0, disk: 0 };
  trafficGb = { down: 0, up: 0 };
  /** By the start of the UTC day. */
  readonly charges = new Map<number, Charges>();
  private billedUntil: number;

  constructor(
    readonly id: number,
    offer: Offer,
    readonly body: CreateBody,
    now: number,
  ) {
    this.offerId = offer.fields.id;
    this.machineId = offer.fields.machine_id;
    this.image = body.image;
    this.env = body.env ?? {};
    this.onstart = body.onstart ?? null;
    this.createdAt = new Date(now);
    this.billedUntil = now;
    this.traits = { ...offer.traits };
    const { gpu_total_ram, driver_vers: _packed, reliability: _alias, rentable: _, ...hardware } = offer.fields;
    this.row = Object.assign(hardware, {
      id,
      label: body.label ?? null,
      actual_status: null,
      intended_status: "running",
      cur_state: "running",
      next_state: "running",
      status_msg: null,
      start_date: now / 1000,
      gpu_totalram: gpu_total_ram,
      is_bid: body.price != null,
      dph_base: body.price ?? hardware.dph_base,
      disk_space: body.disk ?? 8,
      image_uuid: body.image,
      image_runtype: body.runtype ?? "ssh",
      image_args: body.args ?? [],
      onstart: this.onstart,
      extra_env: Object.entries(this.env),
    });
  }

  get label(): string | null {
    return this.row.label;
  }

  /** Its `actual_status`, as a read would show it. */
  get status(): string | null {
    return this.offline ? "offline" : this.row.actual_status;
  }

  /** A late or missing report from the host does not stop the container. */
  get containerIsUp(): boolean {
    const status = this.row.actual_status;
    return !this.destroyedAt && (status === "running" || status === "unknown" || status === "offline");
  }

  get storageDph(): number {
    return storageDph(this.row.storage_cost, this.row.disk_space) || 0;
  }

  /** Books the time since the last call at the rates in `billing`. */
  accrue(now: number): void {
    while (this.billedUntil < now && this.billing.gpu + this.billing.disk > 0) {
      const until = Math.min(now, startOfDay(this.billedUntil) + DAY);
      const hours = (until - this.billedUntil) / HOUR;
      const charges = this.chargesAt(this.billedUntil);
      charges.gpu += this.billing.gpu * hours;
      charges.disk += this.billing.disk * hours;
      this.billedUntil = until;
    }
    this.billedUntil = now;
  }

  chargesAt(time: number): Charges {
    const day = startOfDay(time);
    const charges = this.charges.get(day) ?? { gpu: 0, disk: 0, bwd: 0, bwu: 0 };
    this.charges.set(day, charges);
    return charges;
  }
}

export function startOfDay(time: number): number {
  return Math.floor(time / DAY) * DAY;
}
