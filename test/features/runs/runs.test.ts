import { expect, test } from "vitest";
import { startFleet, WORKLOAD } from "../../support/fleet";

async function setUp() {
  const fleet = await startFleet();
  const terms = { image: "example/job:1", command: "true", maxPrice: 0.5, maxDollars: 2 };
  const request = (changes = {}) => ({ ...terms, offerId: fleet.vast.addOffer({ dph_total: 0.5 }).id, ...changes });
  const start = (input = request()) => fleet.api.mutate("runs.start", input);
  const names = async () => (await fleet.api.query("workloads.list")).workloads.map(({ name }) => name);
  const settle = () => fleet.runJob("end runs").then(fleet.tick);

  async function underWay(input = request()) {
    const run = await start(input);
    await fleet.tick();
    const rental = fleet.vast.rental((await fleet.instance(run.instanceId)).vastId);
    const report = (name, fields = {}) => fleet.as(rental.env.VAST_MANAGER_TOKEN).mutate(`instances.${name}`, fields);
    await report("register", { bootId: "first", script: 4 });
    for (const name of ["paramsDone", "running"]) await report(name);
    const sync = (held) => report("syncTasks", { bootId: "first", held });
    return { ...run, rental, sync, order: (await sync([])).start[0] };
  }
  return { fleet, request, start, names, settle, underWay };
}

test("the manager ends the rental with its command, though the caller has gone", async () => {
  const { fleet, request, settle, underWay } = await setUp();
  const { instanceId, taskId, rental, sync, order } = await underWay(request({ env: { SECRET: "for-the-command" } }));
  expect(atob(order.env)).toContain("for-the-command");
  expect(JSON.stringify(rental.body)).not.toContain("for-the-command");
  // With no manager it destroys itself once the money is spent, and does not stop first.
  expect(rental.env.VAST_MANAGER_END_AT - rental.createdAt / 1000).toBeCloseTo(4 * 3600, -1);
  expect(Number(rental.env.VAST_MANAGER_SELF_STOP_SECONDS)).toBeGreaterThan(4 * 3600);
  await settle();
  expect(await fleet.states()).toEqual(["running"]);

  await sync([{ id: taskId, attempt: 1, ended: { exitCode: 3, seconds: 1 } }]);
  await settle();

  expect(await fleet.instance(instanceId)).toMatchObject({ killCode: "finished", teardown: "confirmed" });
  expect(await fleet.api.query("tasks.get", { id: taskId })).toMatchObject({ state: "failed", exitCode: 3 });
  expect(fleet.vast.rentals()).toEqual([]);
});

test.for(["kill", "stop"])("a %s of its rental ends the command, and leaves no disk", async (order) => {
  const { fleet, settle, underWay } = await setUp();
  const { instanceId, taskId } = await underWay();

  await fleet.api.mutate(`instances.${order}`, { id: instanceId });
  await settle();

  expect((await fleet.api.query("tasks.get", { id: taskId })).state).toBe("cancelled");
  expect(fleet.vast.rentals()).toEqual([]);
});

test("a repeat rents once, a refusal leaves nothing, and an ended run is forgotten after a day", async () => {
  const { fleet, request, start, names, settle } = await setUp();
  await expect(start(request({ maxPrice: 0.4 }))).rejects.toThrow(/now costs \$0\.50/);
  expect(await names()).toEqual([WORKLOAD]);

  const input = request({ requestId: "once" });
  const [run, twin] = await Promise.all([start(input), start(input)]);
  expect([twin, await start(input)]).toEqual([run, run]);
  await fleet.api.mutate("tasks.cancel", { ids: [run.taskId] });
  await settle();
  await fleet.runJob("forget runs");
  expect([await names(), await fleet.states()]).toEqual([[WORKLOAD, run.workload], ["killed"]]);

  const wanted = await start();
  await fleet.api.mutate("workloads.rename", { name: wanted.workload, to: "wanted" });
  await fleet.api.mutate("instances.kill", { id: wanted.instanceId });
  await settle();
  fleet.clock.advance(25 * 3600_000);
  await fleet.runJob("forget runs");
  expect(await names()).toEqual([WORKLOAD, "wanted"]);
});
