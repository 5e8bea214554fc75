import { groupBy } from "../../server/lib/group-by";
import { Market as OffersOnSale } from "../../server/simulator/model/market";
import type { Offer } from "../../server/simulator/model/offer";
import { type Machine, type Market, timeAt } from "./market";
import { during } from "./random";

export const STEPS_PER_HOUR = 12;

/** The steps at which each machine's listing may change. */
function changesOf({ machines, hours }: Market) {
  const midnights = Array.from({ length: Math.ceil(hours / 24) }, (_, day) => 24 * day);
  const changes = machines.flatMap((machine) =>
    [...midnights, ...machine.vacant.flat(), ...machine.down.flat(), ...machine.contractEnds].map((at) => ({
      step: Math.ceil(at * STEPS_PER_HOUR),
      machine,
    })),
  );
  return groupBy(changes, ({ step }) => step);
}

/** Keeps the simulator's offers in step with the week. A machine that returns to the market has new offer ids. */
export class Listings {
  readonly onSale = new OffersOnSale();
  private readonly listed = new Set<Machine>();
  private readonly machines = new Map<number, Machine>();
  private readonly ours = new Set<Machine>();
  private readonly changes: ReturnType<typeof changesOf>;
  private lastId = 0;
  private hours = 0;

  constructor(market: Market) {
    this.changes = changesOf(market);
    for (const machine of market.machines) this.machines.set(machine.id, machine);
  }

  moveTo(step: number): void {
    this.hours = step / STEPS_PER_HOUR;
    for (const { machine } of this.changes.get(step) ?? []) this.update(machine);
  }

  take({ fields }: Offer): Machine {
    const machine = this.machines.get(fields.machine_id) as Machine;
    this.ours.add(machine);
    this.update(machine);
    return machine;
  }

  release(machine: Machine): void {
    this.ours.delete(machine);
    this.update(machine);
  }

  /** Offers are changed in place, since copying them would take most of the benchmark's time. */
  private update(machine: Machine): void {
    const { hours, onSale } = this;
    const wasListed = this.listed.delete(machine);
    if (wasListed) for (const { fields } of machine.slices) onSale.open.delete(fields.id);
    if (this.ours.has(machine) || !during(machine.vacant, hours) || during(machine.down, hours)) return;

    this.listed.add(machine);
    const dphPerGpu = machine.dphPerGpuByDay[Math.floor(hours / 24)] as number;
    const endsAt = timeAt(machine.contractEnds.find((end) => end > hours) ?? hours);
    for (const offer of machine.slices) {
      const { fields } = offer;
      if (!wasListed) fields.id = ++this.lastId;
      fields.rentable = true;
      fields.dph_base = dphPerGpu * fields.num_gpus;
      fields.min_bid = fields.dph_base * machine.bidFloor;
      fields.end_date = endsAt.getTime() / 1000;
      onSale.open.set(fields.id, offer);
    }
  }
}
