import { expect, test } from "vitest";
import { autopilotBlock } from "../../../server/core/fleet/autopilot-gate";
import { HOUR } from "../../../server/lib/clock";
import { suggestions } from "../../../server/store/schema";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { startAlertingFleet } from "../alerts/support";
import { backUp, rollBack } from "./support";

const WRITES = ["create", "destroy", "bulkDestroy", "setState", "reboot"];
const LIST_IS_DOWN = { operation: ["list", "show"], reply: { status: 502, body: "" }, times: Number.POSITIVE_INFINITY };

/** Restores, and returns a function that lists the writes which Vast has been sent since. */
async function restoreAndWatch(fleet, file) {
  await rollBack(fleet, file);
  const from = fleet.vast.calls.length;
  return () =>
    fleet.vast.calls
      .slice(from)
      .map((call) => call.operation)
      .filter((name) => WRITES.includes(name));
}

async function stopped(fleet) {
  const worker = await fleet.run();
  await fleet.api.mutate("instances.stop", { id: worker.id });
  await fleet.pass(40);
  return worker;
}

async function startAgain(fleet, worker) {
  await fleet.api.mutate("instances.start", { id: worker.id });
  await fleet.pass(20);
  await worker.report("register", { bootId: "second" });
  await worker.report("running");
}

test("an unsent deploy that was rented after the backup is found by its label, and not rented again", async () => {
  const fleet = await startFleet();
  const id = await fleet.request();
  const file = await backUp(fleet);
  await fleet.tick();
  const [rental] = fleet.vast.rentals();

  const writes = await restoreAndWatch(fleet, file);
  await fleet.pass(60);

  expect(await fleet.instance(id)).toMatchObject({ state: "loading", vastId: rental.id });
  expect(await fleet.as(rental.env.VAST_MANAGER_TOKEN).mutate("instances.register")).toMatchObject({ id });
  expect(writes()).toEqual([]);
});

test("an unsent deploy that was never rented is written off, and not sent", async () => {
  const fleet = await startFleet();
  const id = await fleet.request();

  const writes = await restoreAndWatch(fleet, await backUp(fleet));
  await fleet.pass(240);

  expect(await fleet.instance(id)).toMatchObject({ state: "killed", teardown: "confirmed" });
  expect(writes()).toEqual([]);
});

test("a stopped instance that was started after the backup runs on, and its worker is never told to stop", async () => {
  const fleet = await startFleet();
  const worker = await stopped(fleet);
  const file = await backUp(fleet);
  await startAgain(fleet, worker);

  const writes = await restoreAndWatch(fleet, file);
  await expect(worker.report("heartbeat")).rejects.toMatchObject({ code: "TOO_MANY_REQUESTS" });
  await fleet.pass(400);

  expect(await worker.report("heartbeat")).toMatchObject({ state: "running" });
  expect(writes()).toEqual([]);
});

test("that holds even if the first listings omit it", async () => {
  const fleet = await startFleet();
  const worker = await stopped(fleet);
  const file = await backUp(fleet);
  await startAgain(fleet, worker);

  const writes = await restoreAndWatch(fleet, file);
  fleet.vast.hideFromList(worker.vastId, 3);
  await fleet.pass(200);

  expect(await fleet.states()).toEqual(["running"]);
  expect(writes()).toEqual([]);
});

test("an instance that was stopped after the backup keeps its disk", async () => {
  const fleet = await startFleet();
  const { id } = await fleet.run();
  const file = await backUp(fleet);
  await fleet.api.mutate("instances.stop", { id });
  await fleet.pass(40);

  const writes = await restoreAndWatch(fleet, file);
  await fleet.pass(400);

  expect(await fleet.states()).toEqual(["stopped"]);
  expect(writes()).toEqual([]);
});

test("an unsent stop and an unsent start are dropped, and the rows follow Vast", async () => {
  const fleet = await startFleet();
  const [toStart, toStop] = [await stopped(fleet), await fleet.run()];
  await fleet.api.mutate("instances.start", { id: toStart.id });
  await fleet.api.mutate("instances.stop", { id: toStop.id });

  const writes = await restoreAndWatch(fleet, await backUp(fleet));
  await fleet.pass(400);

  expect(await fleet.states()).toEqual(["stopped", "running"]);
  expect(writes()).toEqual([]);
});

test("a rollout is paused, and a reboot and a command that were waiting are dropped", async () => {
  const fleet = await startFleet();
  const worker = await fleet.run();
  await worker.report("heartbeat", { script: 3 });
  await fleet.api.mutate("workloads.save", { name: WORKLOAD, image: "example/render:2" });
  await fleet.api.mutate("workloads.rollout", { name: WORKLOAD });
  await fleet.api.mutate("instances.exec", { id: worker.id, command: "ls" });
  await fleet.api.mutate("instances.reboot", { id: worker.id });
  fleet.vast.addOffer();

  const writes = await restoreAndWatch(fleet, await backUp(fleet));

  await fleet.pass(40, async () => {
    expect((await worker.report("heartbeat", { script: 3 })).commands).toEqual([]);
    await fleet.runJob("rollouts");
  });
  expect((await fleet.api.query("workloads.rollouts")).rollouts).toMatchObject([{ state: "paused" }]);
  expect([writes(), await fleet.instance(worker.id)]).toMatchObject([[], { ready: true, outdated: true }]);
});

test("an order given after the restore is carried out", async () => {
  const fleet = await startFleet();
  const { id } = await fleet.run();

  const writes = await restoreAndWatch(fleet, await backUp(fleet));
  await fleet.api.mutate("instances.stop", { id });
  await fleet.pass(60);

  expect(await fleet.states()).toEqual(["stopped"]);
  expect(writes()).toEqual(["setState"]);
});

test("a pending teardown waits for Vast's list, and is sent only for what is still there", async () => {
  const fleet = await startFleet();
  const [gone, remaining] = await fleet.runMany(2);
  for (const { id } of [gone, remaining]) await fleet.api.mutate("instances.kill", { id });
  const file = await backUp(fleet);
  fleet.vast.vanish(gone.vastId);

  const writes = await restoreAndWatch(fleet, file);
  const recover = fleet.vast.faults.add(LIST_IS_DOWN);
  await fleet.pass(120);
  expect(writes()).toEqual([]);
  expect(await fleet.conditions()).toEqual(expect.arrayContaining(["restored", "vast_unreachable"]));

  recover();
  await fleet.pass(60);
  expect(writes()).toEqual(["destroy"]);
  expect(fleet.vast.rentals()).toEqual([]);
  expect(await fleet.conditions()).toEqual([]);
});

test("a worker that finished booting after the backup is not killed for the reports that were lost", async () => {
  const fleet = await startFleet({ workload: { minRate: 10, deadlines: { registered: 300 } } });
  const worker = await fleet.rent();
  await worker.report("register");
  const file = await backUp(fleet);
  await worker.report("paramsDone");
  await worker.report("benchDone", { rate: 50 });
  await worker.report("running");

  const writes = await restoreAndWatch(fleet, file);
  await fleet.pass(600);

  expect(await fleet.states()).toEqual(["running"]);
  expect(await fleet.conditions()).toEqual(["restored_booting"]);
  expect(writes()).toEqual([]);
  fleet.clock.advance(24 * HOUR);
  await fleet.tick();
  expect(await fleet.conditions()).toEqual([]);
});

test("a worker that is really still booting goes on under its deadlines", async () => {
  const fleet = await startFleet({ workload: { deadlines: { params_done: 100 } } });
  const worker = await fleet.rent();
  await worker.report("register");

  await rollBack(fleet, await backUp(fleet));
  await fleet.pass(20);
  await worker.report("paramsDone");
  await fleet.pass(200);

  expect(await fleet.instance(worker.id)).toMatchObject({ state: "killed", killCode: "params_done_deadline" });
  expect(await fleet.conditions()).toEqual([]);
});

test("rentals made or adopted after the backup are shown, and neither reaped nor rented twice", async () => {
  const fleet = await startFleet({ settings: { reapUnregistered: true } });
  const file = await backUp(fleet);
  await fleet.run();
  const { id: vastId } = fleet.vast.addRental();
  await fleet.tick();
  await fleet.api.mutate("instances.adopt", { vastId });

  const writes = await restoreAndWatch(fleet, file);
  await fleet.pass(1_200);

  expect((await fleet.status()).unmanaged).toHaveLength(2);
  expect(await fleet.conditions()).toEqual(["orphaned"]);
  expect(await autopilotBlock(fleet.services, "add")).toMatch(/no record/);
  expect(writes()).toEqual([]);
});

test("ids handed out after the backup are not used again, and an old cursor is told to reload", async () => {
  const fleet = await startFleet();
  await fleet.run();
  const file = await backUp(fleet);
  fleet.clock.advance(HOUR);
  const later = await fleet.instance((await fleet.run()).id);
  const { seq } = await fleet.api.query("instances.list");

  // On a new machine, which knows nothing of the later ids.
  const successor = await startFleet();
  successor.clock.advance(HOUR);
  await rollBack(successor, file);
  await successor.tick();
  successor.vast.addRental();
  const next = await successor.instance((await successor.run()).id);

  expect(next.id).toBeGreaterThan(later.id);
  expect(next.runnerId).toBeGreaterThan(later.runnerId);
  const dashboard = await successor.dashboard({ after: seq });
  await expect.poll(() => dashboard.received("reset")).toHaveLength(1);
});

test("a suggestion from before the backup cannot be approved", async () => {
  const fleet = await startFleet();
  const { id } = await fleet.run();
  const action = { kind: "drain", instanceId: id, reason: "Over target" };
  await fleet.services.db
    .insert(suggestions)
    .values({ workload: WORKLOAD, proposer: "agent", action, at: fleet.clock.now() });

  await rollBack(fleet, await backUp(fleet));

  expect(await fleet.services.db.select().from(suggestions)).toEqual([]);
});

test("an alert that was waiting in the backup is not sent", async () => {
  const fleet = await startAlertingFleet();
  const channel = await fleet.listen();
  await fleet.raise("hold");

  await rollBack(fleet, await backUp(fleet));
  await fleet.flush();

  expect(channel.heard()).toEqual(["restored raised"]);
});

test("a limit that was raised after the backup ends nothing for an hour", async () => {
  const fleet = await startFleet({ workload: { limits: { maxHours: 1 } } });
  const [raisedAgain, forgotten] = await fleet.runMany(2);
  const file = await backUp(fleet);
  fleet.clock.advance(5 * HOUR);

  expect(await rollBack(fleet, file)).toContainEqual(
    expect.stringContaining("No limit or budget ends a rental for an hour"),
  );
  await fleet.pass(40);
  expect(await fleet.states()).toEqual(["running", "running"]);
  expect(await fleet.conditions()).toEqual(["limit_near", "limit_near"]);
  expect((await forgotten.report("heartbeat")).endsInSeconds).toBe(3600 - 40);
  await fleet.api.mutate("instances.setLimits", { id: raisedAgain.id, limits: { maxHours: 10 } });
  fleet.clock.advance(HOUR);
  await fleet.tick();
  expect(await fleet.states()).toEqual(["running", "killed"]);
});
