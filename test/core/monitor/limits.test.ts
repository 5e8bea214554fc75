import { describe, expect, it } from "vitest";
import { MINUTE } from "../../../server/lib/clock";
import { ERROR_REPLIES } from "../../../server/simulator";
import { WORKLOAD } from "../../support/fleet";
import { all, conditionOf, failAlways, hostRecord, minuteFleet, order, saveWorkload, stateOf } from "../fleet/support";

/** $0.01 a minute, of which the disk is half. */
const OFFER = { dph_base: 0.3, storage_cost: 10.8, inet_down_cost: 0 };
const limitsOf = async (fleet, { id }) => (await fleet.instance(id)).limits;
const setLimits = (fleet, { id }, limits) => fleet.api.mutate("instances.setLimits", { id, limits });
const billed = (fleet) => 100 - fleet.vast.credit();

describe("a time limit", () => {
  it("alerts, drains, and ends a worker at the limit whether or not it answers the drain", async () => {
    const fleet = await minuteFleet({ workload: { limits: { maxHours: 20 / 60 } } });
    const [polite, deaf, stopped] = await fleet.runMany(3);
    await order(fleet, "stop", stopped);
    await fleet.pass(14 * 60);
    expect(await fleet.conditions()).toEqual([]);
    expect((await fleet.instance(polite.id)).left.hours).toBeCloseTo(0.1);

    await fleet.pass(3 * 60);
    expect(await fleet.conditions()).toEqual(all(3, "limit_near"));
    expect(await fleet.states()).toEqual(["running", "running", "stopped"]);
    await fleet.pass(60);
    expect(await fleet.states()).toEqual(["draining", "draining", "stopped"]);
    await polite.report("drained");
    await fleet.pass(60);
    expect(await fleet.states()).toEqual(["killed", "draining", "stopped"]);

    await fleet.pass(60);
    for (const { id } of [polite, deaf, stopped]) expect((await fleet.instance(id)).killCode).toBe("time_limit");
    expect(fleet.vast.rentals()).toEqual([]);
    expect([
      await fleet.conditions(),
      await hostRecord(fleet).then((results) => results.filter((each) => each.failure)),
    ]).toEqual([[], []]);
  });

  it("is never held, and waits for neither a listing nor lost time", async () => {
    const fleet = await minuteFleet({ workload: { limits: { maxHours: 1 } } });
    await fleet.runMany(5);
    failAlways(fleet, "list", ERROR_REPLIES.badGateway);
    await fleet.restart(() => fleet.clock.advance(61 * MINUTE));
    await fleet.tick();
    expect(await fleet.states()).toEqual(all(5, "killed"));
    expect(fleet.vast.rentals()).toEqual([]);
  });

  it("is extended from the alert, and the worker is told", async () => {
    const fleet = await minuteFleet();
    const worker = await fleet.run({ deploy: { limits: { maxHours: 5 / 60 } } });
    const createdAt = fleet.clock.now().getTime() / 1000;
    expect(Number(fleet.vast.rental(worker.vastId).env.VAST_MANAGER_END_AT)).toBeCloseTo(createdAt + 300, -1);
    await fleet.pass(4 * 60);
    expect(await fleet.conditions()).toEqual(["limit_near"]);

    await setLimits(fleet, worker, { maxHours: 1 });
    await fleet.pass(2 * 60);
    expect([await fleet.states(), await fleet.conditions()]).toEqual([["running"], []]);
    expect((await worker.report("heartbeat")).endsInSeconds).toBe(54 * 60);
    await setLimits(fleet, worker, { maxHours: null });
    expect((await worker.report("heartbeat")).endsInSeconds).toBeNull();
    const notes = await fleet.events({ types: ["note"] });
    expect(notes.at(-1)).toMatchObject({
      actor: expect.stringMatching(/^operator/),
      reason: expect.stringContaining("Time limit: 1 hour → none"),
    });
  });
});

it("takes each limit from the rental if it names one, and otherwise from its workload as that changes", async () => {
  const fleet = await minuteFleet({ workload: { limits: { maxHours: 5, maxDollars: 7 } } });
  const own = await fleet.rent({}, { limits: { maxHours: 9, maxDollars: null } });
  const plain = await fleet.rent();
  await saveWorkload(fleet, { limits: { maxHours: 6, idleMinutes: 30 } });
  expect(await limitsOf(fleet, own)).toEqual({ maxHours: 9, maxDollars: null, idleMinutes: 30 });
  expect(await limitsOf(fleet, plain)).toEqual({ maxHours: 6, maxDollars: 7, idleMinutes: 30 });
  await saveWorkload(fleet, { limits: null });
  expect(await limitsOf(fleet, own)).toEqual({ maxHours: 9, maxDollars: null, idleMinutes: null });

  await expect(setLimits(fleet, own, { maxhours: 1 })).rejects.toThrow(/maxhours/);
  await expect(setLimits(fleet, own, { maxHours: 0 })).rejects.toThrow(/limits.maxHours/);
  await expect(fleet.request({}, { limits: { maxDollar: 1 } })).rejects.toThrow(/maxDollar/);
  await order(fleet, "kill", own);
  await expect(setLimits(fleet, own, { maxHours: 1 })).rejects.toThrow(/is killed/);
});

describe("money", () => {
  it("ends a rental at its dollars, by the price of each state, however far behind the ledger is", async () => {
    const fleet = await minuteFleet({ simulator: { credit: 100 } });
    const worker = await fleet.run({ offer: OFFER, deploy: { limits: { maxDollars: 0.1 } } });
    await fleet.pass(5 * 60);
    expect((await fleet.instance(worker.id)).left.dollars).toBeCloseTo(0.05, 2);
    await fleet.runJob("accrue costs");
    await order(fleet, "stop", worker);
    await fleet.pass(9 * 60);
    expect([await stateOf(fleet, worker), await fleet.conditions()]).toEqual(["stopped", ["limit_near"]]);
    await fleet.pass(2 * 60);
    expect(await fleet.instance(worker.id)).toMatchObject({
      killCode: "spend_limit",
      killReason: "It reached its limit of $0.10",
    });
    expect(billed(fleet)).toBeLessThanOrEqual(0.1 + 0.0051);
  });

  it("ends a workload's rentals within its budget, and refuses new ones until it is raised", async () => {
    const fleet = await minuteFleet({ simulator: { credit: 100 }, workload: { budget: 0.41 } });
    await saveWorkload(fleet, { name: "other" });
    const earlier = await fleet.run({ offer: OFFER });
    await fleet.pass(60);
    await order(fleet, "kill", earlier);
    const [polite, deaf] = await fleet.runMany(2, { offer: OFFER });
    const book = () => fleet.runJob("accrue costs");
    await fleet.pass(16 * 60, book);
    expect(await conditionOf(fleet, "limit_near")).toMatchObject({ workload: WORKLOAD, instanceId: null });

    await fleet.pass(2 * 60, book);
    expect(await fleet.states()).toEqual(["killed", "draining", "draining"]);
    await polite.report("drained");
    await expect(fleet.request()).rejects.toThrow("The budget of render, $0.41, is spent");
    await fleet.pass(3 * 60, book);
    for (const { id } of [polite, deaf]) expect((await fleet.instance(id)).killCode).toBe("spend_limit");
    expect(billed(fleet)).toBeLessThanOrEqual(0.41);
    expect((await fleet.api.query("costs.workload", { name: WORKLOAD })).spent).toBeCloseTo(billed(fleet), 2);
    expect(await fleet.conditions()).toEqual(["budget_spent"]);

    await fleet.request({}, { workload: "other" });
    await saveWorkload(fleet, { budget: 0.41 });
    await expect(fleet.request()).rejects.toThrow("is spent");
    await saveWorkload(fleet, { budget: 5 });
    const next = await fleet.run();
    await fleet.pass(60);
    expect([await stateOf(fleet, next), await fleet.conditions()]).toEqual(["running", []]);
  });

  it("still tells what was spent once the workload is deleted", async () => {
    const fleet = await minuteFleet({ simulator: { credit: 100 } });
    const worker = await fleet.run({ offer: OFFER });
    await fleet.pass(120);
    await order(fleet, "kill", worker);
    await fleet.pass(60);
    await fleet.api.mutate("workloads.delete", { name: WORKLOAD });

    const { spent } = await fleet.api.query("costs.workload", { name: WORKLOAD });
    expect(spent).toBeGreaterThan(0);
    expect(spent).toBeCloseTo(billed(fleet), 2);
  });
});

describe("a worker that stops itself", () => {
  const stopItself = (fleet, { vastId }) => {
    const { apiKey } = fleet.vast.rental(vastId);
    const init = { method: "PUT", headers: { authorization: `Bearer ${apiKey}` }, body: '{"state":"stopped"}' };
    return fetch(`${fleet.vast.url}/api/v0/instances/${vastId}/`, init);
  };

  it("keeps its disk and can be started, and is not billed for the manager's whole absence", async () => {
    const workload = { selfStopMinutes: 10, limits: { maxDollars: 2 } };
    const fleet = await minuteFleet({ simulator: { credit: 100 }, workload });
    const [worker, crashed] = await fleet.runMany(2, { offer: OFFER });
    const unreached = await fleet.rent(OFFER);
    await saveWorkload(fleet, { selfStopMinutes: null });
    await fleet.pass(60, () => worker.report("heartbeat"));
    await fleet.runJob("accrue costs");
    await fleet.api.mutate("instances.setLimits", { id: unreached.id, limits: null });
    await fleet.api.mutate("instances.setLimits", { id: crashed.id, limits: null });
    await fleet.restart(async () => {
      fleet.clock.advance(10 * MINUTE);
      for (const each of [worker, unreached]) await stopItself(fleet, each);
      fleet.vast.exit(crashed.vastId);
      fleet.clock.advance(240 * MINUTE);
    });
    await fleet.runJob("accrue costs");
    await fleet.pass(4 * 60, () => fleet.runJob("accrue costs"));

    expect(await fleet.states()).toEqual(["stopped", "killed", "stopped"]);
    expect((await conditionOf(fleet, "self_stopped")).message).toContain(
      "instances 1 and 3 of render, billing $0.600/h",
    );
    expect((await fleet.api.query("costs.instance", { id: worker.id })).total).toBeCloseTo(0.11 + 244 * 0.005, 2);
    await order(fleet, "start", worker);
    await fleet.pass(60);
    expect(await worker.report("register", { bootId: "second" })).toMatchObject({ state: "registered" });
  });

  it("is not kept if it never reached a manager that was up, or was heard until it went down", async () => {
    const fleet = await minuteFleet({ workload: { selfStopMinutes: 3 } });
    const [heard, unreached] = [await fleet.run(), await fleet.rent()];
    await fleet.pass(3 * 60, () => heard.report("heartbeat"));
    for (const each of [heard, unreached]) await stopItself(fleet, each);
    await fleet.pass(4 * 60);
    expect(await fleet.states()).toEqual(["killed", "killed"]);
  });
});
