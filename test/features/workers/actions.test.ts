import { expect, test } from "vitest";
import { ERROR_REPLIES } from "../../../server/simulator";
import { instances } from "../../../server/store/schema";
import { callsTo, conditionOf, order, quickFleet } from "../../core/fleet/support";

const exec = (api, { id }, command = "ls") => api.mutate("instances.exec", { id, command });
const resultOf = (fleet, { execId }) => fleet.api.query("instances.execResult", { execId });
const commandsOf = async (worker, beat = {}) => (await worker.report("heartbeat", { script: 3, ...beat })).commands;

async function scripted(options = {}) {
  const fleet = await quickFleet(options);
  const worker = await fleet.run();
  await commandsOf(worker);
  return { fleet, worker };
}

test("an action that the worker cannot do is refused with the reason", async () => {
  const fleet = await quickFleet();
  const [worker, booting] = [await fleet.run(), await fleet.rent()];
  await expect(order(fleet, "restart", worker)).rejects.toThrow("takes version 2 of the worker script");
  await worker.report("heartbeat", { script: 2 });
  await expect(exec(fleet.api, worker)).rejects.toThrow("its worker runs version 2");
  await expect(order(fleet, "restart", worker)).rejects.toThrow("no run command");
  await expect(exec(fleet.api, booting)).rejects.toThrow("is loading");
  await expect(exec(fleet.api, worker, " \n")).rejects.toThrow("command: is empty");
  await order(fleet, "stop", worker);
  await expect(order(fleet, "reboot", worker)).rejects.toThrow("is stopped, so it cannot be rebooted");
});

test("only operators run commands and read their output, and each is in the event log", async () => {
  const { fleet, worker } = await scripted({ workload: { env: { KEY: "a-secret-value" } } });
  const viewer = fleet.as((await fleet.api.mutate("tokens.create", { name: "eve", role: "viewer" })).token);
  const { execId } = await exec(fleet.api, worker, "login a-secret-value");
  await expect(exec(viewer, worker)).rejects.toThrow(/operator/);
  await expect(viewer.query("instances.execResult", { execId })).rejects.toThrow(/operator/);
  expect((await fleet.events()).at(-1)).toMatchObject({
    actor: "operator:admin",
    reason: `Command ${execId}, by admin: login [redacted]`,
  });

  const stranger = await fleet.run();
  await stranger.report("execDone", { id: execId, exitCode: 9, base64: "" });
  for (const exitCode of [0, 1]) await worker.report("execDone", { id: execId, exitCode, base64: btoa("ok\0\n") });
  expect(await resultOf(fleet, { execId })).toMatchObject({ done: true, exitCode: 0, output: "ok\n", error: null });
});

test("a command that is not taken in time, or whose container restarts, ends and is never sent again", async () => {
  const { fleet, worker } = await scripted();
  const late = await exec(fleet.api, worker);
  await fleet.pass(80);
  expect(await resultOf(fleet, late)).toMatchObject({
    done: true,
    exitCode: null,
    error: expect.stringContaining("did not take"),
  });

  const fatal = await exec(fleet.api, worker, "fatal");
  expect(await commandsOf(worker)).toMatchObject([{ id: fatal.execId, base64: btoa("fatal") }]);
  await worker.report("register", { bootId: "second" });
  expect(await commandsOf(worker)).toEqual([]);
  expect(await resultOf(fleet, fatal)).toMatchObject({ done: true, error: expect.stringContaining("restarted") });

  for (let count = 0; count < 8; count++) await exec(fleet.api, worker);
  await expect(exec(fleet.api, worker)).rejects.toThrow("already has 8 commands");
});

test("a reboot is sent once, and a container that is down for long because of it is not killed", async () => {
  const { fleet, worker } = await scripted({
    simulator: { quirks: { rebootSeconds: 700, rebootingStatus: "exited" } },
  });
  fleet.vast.faults.add({ operation: "reboot", reply: ERROR_REPLIES.throttledText });
  fleet.vast.faults.add({ operation: "reboot", reply: "drop", applied: true });
  await order(fleet, "reboot", worker);
  await order(fleet, "reboot", worker);
  await fleet.pass(760);
  expect(await fleet.instance(worker.id)).toMatchObject({ state: "running", ready: false, interruption: "reboot" });
  expect(callsTo(fleet, "reboot").map(({ status }) => status)).toEqual([429, "drop"]);

  await worker.report("register", { bootId: "second" });
  await worker.report("running");
  await fleet.pass(20);
  expect(await fleet.instance(worker.id)).toMatchObject({ ready: true, interruption: null, warning: null });
  expect((await fleet.services.db.select().from(instances))[0].restarts).toBe(0);
});

test("a container that never comes back from its reboot is ended after the loading deadline", async () => {
  const simulator = { quirks: { rebootSeconds: 9_999, rebootingStatus: "exited" } };
  const { fleet, worker } = await scripted({ simulator, workload: { deadlines: { loading: 200 } } });
  await order(fleet, "reboot", worker);
  await fleet.pass(260);
  expect([(await fleet.instance(worker.id)).killCode, fleet.vast.rentals()]).toEqual(["exited", []]);
});

test("reboots that were ordered are no crash loop", async () => {
  const { fleet, worker } = await scripted({ simulator: { quirks: { rebootSeconds: 30, rebootingStatus: "exited" } } });
  for (let count = 0; count < 8; count++) {
    await order(fleet, "reboot", worker);
    await fleet.pass(60);
    await worker.report("register", { bootId: `boot ${count}` });
    await worker.report("running");
  }
  await fleet.pass(20);
  expect(await fleet.instance(worker.id)).toMatchObject({ state: "running", warning: null });
});

test("an operator's restart does not use up the one that a failing health check gets", async () => {
  const { fleet, worker } = await scripted({ workload: { commands: { run: "serve" }, health: { port: 80 } } });
  await order(fleet, "restart", worker);
  const [{ id: done }] = await commandsOf(worker);
  await fleet.pass(80, () => commandsOf(worker, { done, health: "failing" }));
  expect(await commandsOf(worker, { done, health: "failing" })).toMatchObject([{ name: "restart" }]);
});

test("a reboot is no excuse for a host that goes offline", async () => {
  const { fleet, worker } = await scripted();
  await order(fleet, "reboot", worker);
  fleet.vast.offline(worker.vastId);
  await fleet.pass(200);
  expect(await fleet.instance(worker.id)).toMatchObject({ killCode: "offline" });
});

test.each([
  ["refuses", ERROR_REPLIES.ordinary, "Not rebooted"],
  ["accepts and does not do", { status: 200, body: { success: true } }, "no worker has reported a new start"],
])("a reboot that Vast %s leaves the worker ready, with a note", async (_, reply, words) => {
  const { fleet, worker } = await scripted();
  fleet.vast.faults.add({ operation: "reboot", reply });
  await order(fleet, "reboot", worker);
  await fleet.pass(140, () => commandsOf(worker));
  expect(await fleet.instance(worker.id)).toMatchObject({ ready: true, interruption: null });
  expect((await fleet.events()).at(-1).reason).toContain(words);
});

test("rentals that cannot learn a new address are named, also those whose address only Vast knows", async () => {
  const fleet = await quickFleet({ env: { PUBLIC_URL: "http://127.0.0.1:1" } });
  const [running, stopped] = await fleet.runMany(2);
  await order(fleet, "stop", stopped);
  await fleet.services.db.update(instances).set({ managerUrl: null });
  await fleet.restart(undefined, { PUBLIC_URL: "http://127.0.0.1:2/" });
  await fleet.tick();
  const { message } = await conditionOf(fleet, "old_address");
  expect(message).toMatch(/instances 1 and 2 is http:\/\/127.0.0.1:1\..*by itself on instance 1.*Start instance 2/);
  expect(await running.report("heartbeat")).not.toHaveProperty("moveTo");
});
