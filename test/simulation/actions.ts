import fc from "fast-check";
import { ban } from "../../server/core/fleet/ban";
import { deploy } from "../../server/core/fleet/deploy";
import { orderKill } from "../../server/core/fleet/kill";
import * as reports from "../../server/core/fleet/reports";
import { start } from "../../server/core/fleet/start";
import { stop } from "../../server/core/fleet/stop";
import { ERROR_REPLIES } from "../../server/simulator";
import { instances } from "../../server/store/schema";
import { LAPSES, STYLES } from "./work";
import { OPERATOR } from "./world";

export const REPLIES = {
  drop: "drop",
  badGateway: ERROR_REPLIES.badGateway,
  emptyBody: ERROR_REPLIES.emptyBody,
  throttled: ERROR_REPLIES.throttledText,
  sessionExpired: ERROR_REPLIES.sessionExpired,
};
/** The only replies after which a write may still have happened. */
const UNCLEAR = ["drop", "badGateway", "emptyBody"];

const pick = (items, index) => items[index % items.length];

export function onRow(act) {
  return async (world, action) => {
    const row = pick(await world.db.select().from(instances).orderBy(instances.id), action.which);
    if (row) await act(world, row, action);
  };
}

function onRental(act) {
  return async (world, action) => {
    const rental = pick(world.ours().filter(world.isWorking), action.which);
    if (rental) await act(world, rental, action);
  };
}

export function nextReport(world, rental, slow) {
  return world.asWorker(rental, async (services, instance) => {
    if (instance.state === "registered") return reports.paramsDone(services, instance);
    if (instance.state === "bench_done") return reports.running(services, instance);
    if (instance.state !== "params_done") return world.register(services, instance, rental);
    if (slow) world.condemnedLabels.add(instance.label);
    return reports.benchDone(services, instance, slow ? 1 : 50);
  });
}

export const which = fc.nat(30);
export const oneOf = fc.constantFrom;

/** Each action: how often it is drawn, its parameters, and what it does to the world. */
export const ACTIONS = {
  deploy: [
    8,
    { dph: oneOf(0.2, 0.45, 0.9), copies: oneOf(1, 1, 2), sameRequest: fc.boolean(), sendNow: fc.boolean() },
    async (world, { dph, copies, sameRequest, sendNow }) => {
      const offers = Array.from({ length: copies }, () => world.vast.addOffer({ dph_base: dph }).id);
      await world.attempt(async (services, monitor) => {
        const deployOf = (offerId) => ({
          offerId,
          workload: "job",
          requestId: `r${sameRequest ? offers[0] : offerId}`,
        });
        await Promise.allSettled(offers.map((offerId) => deploy(services, OPERATOR, deployOf(offerId))));
        if (sendNow) await monitor.act();
      });
    },
  ],
  launch: [
    4,
    {
      style: oneOf(...STYLES),
      lapse: oneOf(null, ...LAPSES),
      limits: oneOf({}, {}, { maxHours: 0.06 }, { maxDollars: 0.015 }),
    },
    async (world, { style, lapse, limits }) => {
      const offerId = world.vast.addOffer({ dph_base: 0.2 }).id;
      world.hasLimits ||= Object.keys(limits).length > 0;
      world.hasDollarLimits ||= "maxDollars" in limits;
      await world.attempt(async (services, monitor) => {
        await deploy(services, OPERATOR, { offerId, workload: "job", limits });
        await monitor.act();
      });
      const rental = world.ours().find((each) => each.offerId === offerId);
      if (!rental) return;
      world.jobs.change(rental, { style });
      for (let sent = 0; sent < 4; sent++) await nextReport(world, rental, false);
      if (!lapse) return;
      // A counter has to have risen before it can be seen to stall.
      if (lapse === "spinning") for (let tick = 0; tick < 4; tick++) await world.tick(5);
      if (world.vast.rental(rental.id)) world.jobs.change(rental, { lapse });
    },
  ],
  lapse: [
    5,
    { which, lapse: oneOf(...LAPSES, "unused", null) },
    onRental((world, rental, { lapse }) => world.jobs.change(rental, { lapse })),
  ],
  report: [
    6,
    { which, count: oneOf(1, 4, 4), slow: oneOf(false, false, false, true) },
    onRental(async (world, rental, { count, slow }) => {
      for (let sent = 0; sent < count; sent++) await nextReport(world, rental, slow);
    }),
  ],
  kill: [
    2,
    { which, whileActing: fc.boolean() },
    onRow((world, row, { whileActing }) => {
      world.condemnedLabels.add(row.label);
      return world.attempt((services, monitor) =>
        Promise.all([whileActing && monitor.act(), orderKill(services, OPERATOR, row.id)]),
      );
    }),
  ],
  killDuringReport: [
    1,
    { which },
    onRental((world, rental) => {
      world.condemnedLabels.add(rental.body.label);
      // The report was read before the kill, and is written after it.
      return world.asWorker(rental, async (services, instance) => {
        await orderKill(services, OPERATOR, instance.id);
        await reports.register(services, instance, "late");
      });
    }),
  ],
  fail: [
    1,
    { which },
    onRental(async (world, rental) => {
      // The worker ends whether or not its report gets through.
      world.sick.add(rental.id);
      world.silent.add(rental.id);
      world.jobs.change(rental, { lapse: "unused" });
      const reply = await world.asWorker(rental, (services, instance) =>
        reports.failed(services, instance, "It broke"),
      );
      if (reply && reply.state !== "stopped") world.gaveUp.add(rental.id);
    }),
  ],
  stop: [
    1,
    { which },
    onRow((world, row) => {
      // The operator wants its disk.
      world.gaveUp.delete(row.vastId);
      return world.attempt((services) => stop(services, OPERATOR, row.id));
    }),
  ],
  start: [2, { which }, onRow((world, row) => world.attempt((services) => start(services, OPERATOR, row.id)))],
  ban: [
    1,
    { which },
    onRow((world, { machineId }) => {
      world.bannedMachines.add(machineId);
      return world.attempt((services) => ban(services, OPERATOR, [{ machineId }]));
    }),
  ],
  die: [
    2,
    { which, how: oneOf("exit", "offline", "vanish", "hang") },
    onRental((world, rental, { how }) => {
      const { id } = rental;
      world.sick.add(id);
      if (how !== "hang") return world.vast[how](id);
      world.silent.add(id);
      world.jobs.change(rental, { lapse: "unused" });
    }),
  ],
  blip: [
    2,
    { which, how: oneOf("exit", "offline") },
    onRental(async (world, { id }, { how }) => {
      // Blips in a row cannot be told from one long outage.
      if (world.blipped.has(id)) return;
      world.blipped.add(id);
      world.vast[how](id);
      await world.tick(5);
      await world.tick(5);
      const rental = world.vast.rental(id);
      if (rental && (rental.offline || rental.row.intended_status === "running")) world.vast.recover(id);
    }),
  ],
  relabel: [
    1,
    { which, label: oneOf(null, "edited") },
    onRental((world, { id }, { label }) => world.vast.patch(id, { label })),
  ],
  hide: [
    2,
    { which, listings: oneOf(1, 3, 8) },
    onRental((world, { id }, { listings }) => {
      world.listHasLied = true;
      world.vast.hideFromList(id, listings);
    }),
  ],
  foreign: [
    1,
    {
      status: oneOf("running", "exited"),
      label: oneOf(null, "by hand", "vm-00000000-00000000-0000-0000-0000-000000000000"),
      which,
    },
    (world, { status, label, which }) => {
      const machine_id = pick(world.ours(), which)?.machineId;
      world.foreign.add(world.vast.addRental({ actual_status: status, label, machine_id }).id);
    },
  ],
  fault: [
    5,
    {
      operation: oneOf("create", "create", "destroy", "bulkDestroy", "list", "show", "setState", "search", "user"),
      reply: oneOf(...Object.keys(REPLIES)),
      applied: fc.boolean(),
      times: oneOf(1, 2, 6),
    },
    (world, { operation, reply, applied, times }) =>
      world.vast.faults.add({ operation, times, reply: REPLIES[reply], applied: applied && UNCLEAR.includes(reply) }),
  ],
  emptyList: [
    1,
    { times: oneOf(1, 6) },
    (world, { times }) => {
      world.listHasLied = true;
      world.vast.faults.add({
        operation: "list",
        times,
        reply: { status: 200, body: { success: true, instances: [] } },
      });
    },
  ],
  lostDestroy: [
    1,
    {},
    (world) => world.vast.faults.add({ operation: "destroy", reply: { status: 200, body: { success: true } } }),
  ],
  crash: [
    3,
    { steps: fc.nat(45), downSeconds: oneOf(1, 30, 900) },
    (world, { steps, downSeconds }) => world.crashAfter(steps, downSeconds),
  ],
  wait: [
    6,
    { ticks: oneOf(1, 1, 5) },
    async (world, { ticks }) => {
      for (let tick = 0; tick < ticks; tick++) await world.tick();
    },
  ],
};
