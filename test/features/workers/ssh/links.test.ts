import { readFileSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { noteLinkDown, noteLinkUp } from "../../../../server/core/fleet/link";
import { takeBackTasks } from "../../../../server/features/tasks/sweep";
import { newIdentity } from "../../../../server/features/workers/ssh/identity";
import { backoffMs } from "../../../../server/features/workers/ssh/links";
import { sshAddresses } from "../../../../server/features/workers/ssh/tunnel";
import { embeddedTest } from "../../../support/database";
import { ADMIN_TOKEN, startFleet, WORKLOAD } from "../../../support/fleet";
import { canHost, hostRentals } from "./host";

const NO_ADDRESS = { PUBLIC_URL: undefined };
const BACK = { address: { host: "192.0.2.1", port: 22 }, hostKey: "SHA256:x", isFirst: false };

embeddedTest.runIf(canHost)(
  "the real script reports through a real sshd, by either way, and reaches nothing else",
  async () => {
    const workload = { commands: { run: "echo at work; sleep 600" } };
    const env = { ...NO_ADDRESS, SSH_USER: userInfo().username };
    const fleet = await startFleet({ realTime: true, env, workload });
    const { sshd, direct, proxy } = await hostRentals(fleet.vast);
    const { id, vastId, token } = await fleet.rent();
    const link = async () => (await fleet.instance(id)).link;
    const { VAST_MANAGER_URL: url } = fleet.vast.rental(vastId).env;
    const call = (path, secret, init = {}) =>
      fetch(url + path, { headers: { authorization: `Bearer ${secret}` }, ...init }).then(({ status }) => status);
    const beat = () =>
      call("/api/trpc/instances.heartbeat", token, { method: "POST", body: "{}", signal: AbortSignal.timeout(500) });

    await expect.poll(fleet.states).toEqual(["running"]);
    await expect.poll(async () => JSON.stringify(await fleet.api.query("logs.read", { id }))).toContain("at work");
    expect([await link(), proxy.connections]).toEqual([{ trouble: null }, 0]);
    expect((await fleet.status()).checklist.workerHeard).toBe(true);
    const keyFile = join(fleet.services.config.dataDir, "ssh_key");
    expect([statSync(keyFile).mode & 0o777, readFileSync(keyFile, "utf8")]).toEqual([
      0o600,
      expect.stringMatching(/PRIVATE/),
    ]);

    const post = { method: "POST", body: JSON.stringify({ id }) };
    expect(await beat()).toBe(200);
    for (const path of [
      "/",
      "/healthz",
      "/metrics",
      "/api/trpc/instances.list",
      "/socket.io/?EIO=4&transport=polling",
    ]) {
      expect(await call(path, ADMIN_TOKEN), path).toBe(404);
    }
    expect(await call("/api/trpc/instances.kill", ADMIN_TOKEN, post)).toBe(404);
    expect(await call("/api/trpc/instances.heartbeat,instances.kill?batch=1", token, post)).toBe(404);
    // Refused calls, with bodies that nobody reads, use up none of the link's places.
    const flood = { method: "POST", body: "x".repeat(200_000) };
    for (let count = 0; count < 40; count++) expect(await call("/", token, flood)).toBe(404);
    // A host learns nothing from trying an operator's token.
    expect([await call("/worker/job", ADMIN_TOKEN), await call("/worker/job", "a guess")]).toEqual([401, 401]);

    // The dead session still holds the port, and the machine's own address has closed.
    direct.isOpen = false;
    direct.forget();
    await expect.poll(() => proxy.connections).toBeGreaterThan(0);
    await expect.poll(beat).toBe(200);
    await expect.poll(link).toEqual({ trouble: null });

    await sshd.restart();
    proxy.forget();
    await expect.poll(link).toMatchObject({ trouble: { hostKeyChanged: true } });
    expect(sshd.logins()).toBe(0);
    await fleet.api.mutate("instances.forgetHostKey", { id });
    await expect.poll(link).toEqual({ trouble: null });

    // A new process has the same key, and its own public address lures no worker off its link.
    await fleet.restart(undefined, { PUBLIC_URL: "http://127.0.0.1:9" });
    await expect.poll(beat).toBe(200);
    expect((await fleet.as(token).mutate("instances.heartbeat", { url })).moveTo).toBeUndefined();
    expect(fleet.vast.rental(vastId).sshKeys).toHaveLength(1);
    expect([await fleet.states(), await fleet.conditions()]).toEqual([["running"], []]);
  },
);

describe("a link that is down", () => {
  async function cutOff(before = undefined) {
    const fleet = await startFleet({ env: NO_ADDRESS, tickMs: 60_000 });
    const worker = await fleet.run();
    await worker.report("heartbeat");
    await before?.(fleet, worker);
    await fleet.tick();
    await noteLinkDown(fleet.services, worker.id, { problem: "No route", hostKeyChanged: false });
    await fleet.pass(15 * 60);
    return { fleet, worker };
  }

  test("raises an alert, and counts against no one", async () => {
    const { fleet, worker } = await cutOff();
    expect(await fleet.states()).toEqual(["running"]);
    expect((await fleet.status()).conditions).toMatchObject([
      { kind: "link_down", message: expect.stringContaining("No route") },
    ]);

    await noteLinkUp(fleet.services, worker.id, BACK);
    await fleet.pass(8 * 60);
    expect([await fleet.states(), await fleet.conditions()]).toEqual([["running"], []]);
    // With the link up, the silence is the worker's own.
    await fleet.pass(3 * 60);
    expect((await fleet.instance(worker.id)).killCode).toBe("silent");
  });

  test("leaves a worker its disk once it stops itself", async () => {
    const { fleet, worker } = await cutOff();
    const rental = fleet.vast.rental(worker.vastId);
    expect(rental.env.VAST_MANAGER_SELF_STOP_SECONDS).toBe("1800");
    await fleet.pass(15 * 60);
    const headers = { authorization: `Bearer ${rental.apiKey}`, "content-type": "application/json" };
    const body = JSON.stringify({ state: "stopped" });
    await fetch(`${fleet.vast.url}/api/v0/instances/${rental.id}/`, { method: "PUT", headers, body });
    await fleet.pass(10 * 60);
    expect([await fleet.states(), await fleet.conditions()]).toEqual([["stopped"], ["self_stopped"]]);
  });

  test("is waited for as long as its worker was last told to wait", async () => {
    const { fleet } = await cutOff(async (fleet, { token }) => {
      await fleet.api.mutate("workloads.save", { name: WORKLOAD, selfStopMinutes: 45 });
      await fetch(`${fleet.url}/worker/job`, { headers: { authorization: `Bearer ${token}` } });
      await fleet.api.mutate("workloads.save", { name: WORKLOAD, selfStopMinutes: 5 });
    });
    await fleet.pass(30 * 60);
    expect(await fleet.states()).toEqual(["running"]);
  });

  test("costs no task the result that waits behind it", async () => {
    const sync = (worker, held) => worker.report("syncTasks", { bootId: "first", held });
    const { fleet, worker } = await cutOff(async (fleet, worker) => {
      await worker.report("heartbeat", { script: 4 });
      await fleet.api.mutate("tasks.submit", { workload: WORKLOAD, timeoutMinutes: 1, tasks: [{ command: "true" }] });
      await sync(worker, []);
    });
    const sweep = () => takeBackTasks(fleet.services, new Date(0));
    await sweep();
    await noteLinkUp(fleet.services, worker.id, BACK);
    await sweep();
    await sync(worker, [{ id: 1, attempt: 1, ended: { exitCode: 0, seconds: 1 } }]);
    expect(await fleet.api.query("tasks.get", { id: 1 })).toMatchObject({ state: "succeeded", attempts: 1 });
  });

  test.for([false, true])("from the start bans its machine only if another link works: %s", async (another) => {
    const fleet = await startFleet({ env: NO_ADDRESS, tickMs: 60_000, workload: { deadlines: { loading: 120 } } });
    const [{ id }, other] = [await fleet.rent(), another ? await fleet.run() : undefined];
    await noteLinkDown(fleet.services, id, { problem: "No route", hostKeyChanged: false });
    await fleet.pass(4 * 60, () => other?.report("heartbeat"));
    expect((await fleet.instance(id)).killCode).toBe("loading_deadline");
    expect((await fleet.api.query("hosts.bans")).bans).toHaveLength(another ? 1 : 0);
  });

  test("does not save one that bills on past its self-stop", async () => {
    const { fleet, worker } = await cutOff();
    await fleet.pass(19 * 60);
    expect(await fleet.states()).toEqual(["running"]);
    await fleet.pass(3 * 60);
    const { killCode, killReason } = await fleet.instance(worker.id);
    expect([killCode, killReason, fleet.vast.rentals()]).toEqual(["silent", expect.stringContaining("No route"), []]);
  });
});

test("a workload's own self-stop wins, and one without SSH needs the public address", async () => {
  const fleet = await startFleet({ env: NO_ADDRESS, workload: { selfStopMinutes: 120 } });
  const { vastId, token } = await fleet.rent();
  expect(fleet.vast.rental(vastId).env.VAST_MANAGER_SELF_STOP_SECONDS).toBe("7200");

  await fleet.api.mutate("workloads.save", { name: WORKLOAD, selfStopMinutes: null, launch: "args" });
  const job = await fetch(`${fleet.url}/worker/job`, { headers: { authorization: `Bearer ${token}` } });
  expect(await job.text()).toContain("self_stop_seconds='1800'");
  await expect(fleet.request()).rejects.toThrow(/without SSH.*PUBLIC_URL is not set/);

  await fleet.restart(undefined, { WORKER_LINK: "SSH", PUBLIC_URL: "http://127.0.0.1:9" });
  await fleet.tick();
  const { env } = fleet.vast.rental((await fleet.rent()).vastId);
  expect([env.VAST_MANAGER_URL, env.VAST_MANAGER_SELF_STOP_SECONDS]).toEqual(["http://127.0.0.1:9", undefined]);
});

test("a host cannot have the manager dial into its own network", () => {
  const sshProxy = { host: "ssh5.vast.example", port: 10_000 };
  const at = (ip) => ({ ip, ssh: null, sshProxy, ports: { "22/tcp": 40_022 } });
  expect(sshAddresses(at("203.0.113.7"), false)).toEqual([{ host: "203.0.113.7", port: 40_022 }, sshProxy]);
  for (const ip of ["192.168.1.1", "127.0.0.1", "printer.lan"]) expect(sshAddresses(at(ip), false)).toEqual([sshProxy]);
  expect(sshAddresses(at("203.0.113.7"), true)).toEqual([]);
});

test("the wait between tries doubles up to 30 s, and is spread", () => {
  expect([0, 1, 4, 5, 2_000].map((failures) => backoffMs(failures, 1))).toEqual([1e3, 2e3, 16e3, 30e3, 30e3]);
  expect(backoffMs(9, 0)).toBe(15e3);
});

test("every key that the manager makes can be used", () => {
  expect(new Set(Array.from({ length: 1_000 }, () => newIdentity().privateKey)).size).toBe(1_000);
});
