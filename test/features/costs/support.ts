import { SECOND } from "../../../server/lib/clock";
import { startFleet } from "../../support/fleet";

export const OFFER = { dph_base: 0.6, storage_cost: 3.6, inet_down_cost: 0.01, gpu_name: "RTX 4090" };
/** The test workload's 20 GB at that price. */
export const DISK_DPH = 0.1;

/** A fleet whose ledger is booked as time passes. */
export async function startBilledFleet(options = {}) {
  const fleet = await startFleet(options);
  const book = () => fleet.runJob("accrue costs");
  async function look() {
    await fleet.tick();
    await book();
  }
  return Object.assign(fleet, {
    book,
    look,
    reconcile: () => fleet.runJob("reconcile costs"),
    cost: (id) => fleet.api.query("costs.instance", { id }),
    report: (input = {}) => fleet.api.query("costs.report", input),
    /** A stretch in which nothing changes at Vast. */
    async idle(seconds) {
      await look();
      fleet.clock.advance(seconds * SECOND);
      await look();
    },
    /** A worker in `running` whose container Vast shows up. */
    async work({ offer = {}, ...rest } = {}) {
      const worker = await fleet.run({ offer: { ...OFFER, ...offer }, ...rest });
      fleet.vast.fastForward(worker.vastId);
      await look();
      return worker;
    },
    /** The simulator's own bill for a rental. */
    billed(vastId) {
      const rental = fleet.vast.history().find(({ id }) => id === vastId);
      rental.accrue(fleet.clock.now().getTime());
      const part = (type) => [...rental.charges.values()].reduce((total, day) => total + day[type], 0);
      const parts = { compute: part("gpu"), disk: part("disk"), bandwidth: part("bwd") + part("bwu") };
      return { ...parts, total: parts.compute + parts.disk + parts.bandwidth };
    },
  });
}
