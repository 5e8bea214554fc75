import { expect, test } from "vitest";
import { HOUR } from "../../../server/lib/clock";
import { ERROR_REPLIES } from "../../../server/simulator";
import { startAlertingFleet } from "./support";

test("a list that answers 410, nothing, then a failure alerts once, and again on recovery", async () => {
  const fleet = await startAlertingFleet();
  const channel = await fleet.listen();
  await fleet.run();
  const unsuccessful = { status: 200, body: { success: false } };
  for (const reply of [ERROR_REPLIES.deprecatedList, ERROR_REPLIES.emptyBody, unsuccessful, unsuccessful]) {
    const heal = fleet.vast.faults.add({ operation: "list", times: Infinity, reply });
    await fleet.pass(20, fleet.deliver);
    heal();
  }
  await fleet.pass(60, fleet.deliver);
  expect(channel.heard()).toEqual(["vast_unreachable raised", "vast_unreachable cleared"]);
});

test("a refused key alerts, without the key that Vast echoed", async () => {
  const fleet = await startAlertingFleet();
  const channel = await fleet.listen();
  const body = { success: false, error: "auth_error", msg: `Invalid user key ${fleet.vast.apiKey}` };
  fleet.vast.faults.add({ times: Infinity, reply: { status: 401, body } });
  await fleet.pass(60, fleet.deliver);
  expect(channel.alerts()).toMatchObject([{ kind: "key_refused", message: expect.stringContaining("[redacted]") }]);
  expect(channel.taken[0].body).not.toContain(fleet.vast.apiKey);
});

test("a teardown that draws 401s alerts with a link and its cost, across a restart, until it confirms", async () => {
  const fleet = await startAlertingFleet();
  const channel = await fleet.listen();
  const { id } = await fleet.run({ offer: { dph_base: 0.5, storage_cost: 0 } });
  const reply = { status: 401, body: { success: false, error: "auth_error" } };
  const heal = fleet.vast.faults.add({ operation: ["destroy", "show"], times: Infinity, reply });
  await fleet.api.mutate("instances.kill", { id });
  await fleet.pass(140);
  await fleet.restart();
  await fleet.deliver();
  expect(channel.alerts()).toMatchObject([
    { kind: "teardown_stuck", link: `${fleet.url}/instances/${id}`, message: expect.stringContaining("$0.500/h") },
  ]);
  heal();
  await fleet.pass(60, fleet.deliver);
  expect(channel.heard()).toEqual(["teardown_stuck raised", "teardown_stuck cleared"]);
});

test("credit warns hours ahead, and running out is one alert for the whole account", async () => {
  const fleet = await startAlertingFleet();
  const channel = await fleet.listen("webhook", { kills: "all" });
  const chat = await fleet.listen("ntfy");
  await fleet.runMany(5, { offer: { dph_base: 1, storage_cost: 0 } });
  fleet.vast.setCredit(25);
  await fleet.pass(100, fleet.deliver);
  expect(channel.heard()).toEqual(["low_credit raised"]);

  fleet.clock.advance(5 * HOUR);
  await fleet.pass(400, fleet.deliver);
  expect(await fleet.states()).toEqual(Array(5).fill("stopped"));
  expect(channel.heard()).toEqual(["low_credit raised", "credit_spent raised", "low_credit superseded"]);
  expect(chat.taken.map(({ body }) => body)).toEqual([
    expect.stringMatching(/^🟠 Credit is low.*$/),
    expect.stringMatching(/^🔴 Credit is spent.*$/),
  ]);

  fleet.vast.setCredit(1_000);
  await fleet.pass(100, fleet.deliver);
  expect(channel.heard().at(-1)).toBe("credit_spent cleared");
});

test("a hold alerts again and again, with the dollars at stake", async () => {
  const fleet = await startAlertingFleet();
  const channel = await fleet.listen();
  const workers = await fleet.runMany(5, { offer: { dph_base: 1, storage_cost: 0 } });
  await fleet.tick();
  for (const { vastId } of workers) fleet.vast.exit(vastId);
  await fleet.pass(900, fleet.deliver);
  expect(channel.heard()).toEqual(["hold raised", "hold reminder"]);
  expect(channel.alerts()[1].message).toContain("$5.000/h");
});

test("a start that waits for a GPU let to someone else is cancelled, and the operator told", async () => {
  const fleet = await startAlertingFleet({ workload: { deadlines: { loading: 120 } } });
  const channel = await fleet.listen();
  const { id, vastId } = await fleet.run();
  await fleet.api.mutate("instances.stop", { id });
  await fleet.pass(20);
  fleet.vast.takeGpus(vastId);
  await fleet.api.mutate("instances.start", { id });
  await fleet.pass(400, fleet.deliver);
  expect(channel.alerts()).toMatchObject([{ kind: "start_failed", instanceId: id }]);
});

test("a running manager alerts by itself when work is queued with no worker, and when a cap is reached", async () => {
  const fleet = await startAlertingFleet({ realTime: true, settings: { maxInstances: 1 } });
  const [dead, capped] = [await fleet.listen(), await fleet.listen("webhook", { muted: ["workers_dead"] })];
  await fleet.api.mutate("demand.report", { workload: "render", queued: 59, running: 0 });
  await expect.poll(dead.alerts).toMatchObject([{ kind: "workers_dead", workload: "render", severity: "critical" }]);
  await fleet.rent();
  await expect.poll(capped.heard).toEqual(["cap_reached raised"]);
});
