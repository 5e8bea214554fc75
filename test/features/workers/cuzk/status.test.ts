import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../../../server/lib/clock";
import { cuzkStatus } from "../../../../server/simulator/workers/cuzk-status";
import { embeddedTest } from "../../../support/database";
import { startFleet } from "../../../support/fleet";
import { lacksSshd, startSshd } from "../ssh/sshd";
import { startLegacyFleet } from "../support";

const statusAfter = (completed) =>
  cuzkStatus({ id: 1, gpus: 1, memoryBytes: 2 ** 38, rate: 60, completed, uptimeSeconds: 900 });

async function watch(fleet, id) {
  const { socket, received } = await fleet.dashboard();
  await socket.emitWithAck("cuzk:watch", { id });
  const latest = () => received("cuzk:status").at(-1);
  return { socket, latest, completed: () => latest()?.status?.counters.total_completed };
}

describe("in heartbeats", () => {
  test("it is asked for only while someone watches, and goes only to them", async () => {
    const fleet = await startFleet();
    const { id, report } = await fleet.run();
    expect(await report("heartbeat")).toMatchObject({ wantStatus: false });
    const [watcher, bystander] = [await watch(fleet, id), await fleet.dashboard()];
    expect(await report("heartbeat", { status: statusAfter(7.5) })).toMatchObject({ wantStatus: true });
    await expect.poll(() => watcher.latest().status).toEqual(statusAfter(7.5));
    expect(bystander.received("cuzk:status")).toEqual([]);

    watcher.socket.close();
    await expect
      .poll(async () => {
        fleet.clock.advance(MINUTE);
        return (await report("heartbeat")).wantStatus;
      })
      .toBe(false);
  });

  test("odd parts are left out, lists are bounded, and what is no status replaces nothing", async () => {
    const fleet = await startFleet();
    const { id, report, token } = await fleet.run();
    const job = { job_id: `a\0 ${token}`, partitions: [{ index: 0, state: "melting" }, "odd"] };
    await report("heartbeat", { status: { memory: "plenty", pipelines: Array(100).fill(job) } });
    await report("heartbeat", { status: "<html>" });
    const { status } = await fleet.api.query("cuzk.status", { id });
    expect(status).toMatchObject({ memory: null, pipelines: { length: 32 } });
    expect(status.pipelines[0]).toMatchObject({ job_id: "a [redacted]", partitions: [{ state: "pending" }] });
  });
});

describe.skipIf(lacksSshd)("over SSH", () => {
  /** An existing image, whose SSH address at Vast is the sshd, with a daemon behind it. */
  async function startImage(envOf = () => ({})) {
    const sshd = await startSshd();
    const daemon = { completed: 1, reads: 0 };
    const server = createServer((_, response) => {
      daemon.reads++;
      response.end(JSON.stringify(statusAfter(daemon.completed)));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());

    const env = { ...sshd.env, CUZK_STATUS_PORT: String(server.address().port), ...envOf(sshd) };
    const { fleet, call } = await startLegacyFleet({ realTime: true, env });
    const { id, vastId } = await fleet.rent();
    fleet.vast.patch(vastId, { public_ipaddr: "127.0.0.1", ports: { "22/tcp": [{ HostPort: String(sshd.port) }] } });
    await expect.poll(async () => (await fleet.instance(id)).ssh).toEqual({ host: "127.0.0.1", port: sshd.port });
    const { uuid } = await call("/register", { label: `C.${vastId}` });
    await call("/param-done", { uuid });
    return { fleet, id, sshd, daemon };
  }

  test("watchers share one connection, which is not opened before they come", async () => {
    const { fleet, id, sshd, daemon } = await startImage();
    await fleet.runJob("cuzk over ssh");
    expect(sshd.logins()).toBe(0);
    const watchers = [await watch(fleet, id), await watch(fleet, id)];
    for (daemon.completed of [1, 2]) {
      for (const { completed } of watchers) await expect.poll(completed).toBe(daemon.completed);
    }
    expect(watchers[0].latest()).toMatchObject({ via: "ssh", error: null });
    expect(sshd.logins()).toBe(1);
    expect(fleet.vast.calls.map((call) => call.operation)).not.toContain("attachSshKey");
  });

  embeddedTest("another host key is refused, also after a restart, until an operator accepts it", async () => {
    const { fleet, id, sshd, daemon } = await startImage();
    await expect.poll((await watch(fleet, id)).completed).toBe(1);
    await fleet.restart(sshd.restart);
    daemon.completed = 2;
    const watcher = await watch(fleet, id);
    await expect.poll(() => watcher.latest().error).toMatch(/^The SSH host key has changed from SHA256:/);
    expect([sshd.logins(), watcher.completed()]).toEqual([0, 1]);

    await fleet.api.mutate("cuzk.forgetHostKey", { id });
    await expect.poll(watcher.completed).toBe(2);
  });

  embeddedTest("a key that the instance does not accept is reported, and attached through Vast once", async () => {
    const { fleet, id, sshd, daemon } = await startImage((sshd) => ({ SSH_KEY_FILE: sshd.makeKey() }));
    const watcher = await watch(fleet, id);
    await expect.poll(() => watcher.latest().error).toMatch(/authentication methods failed$/);
    expect(daemon.reads).toBe(0);

    const attached = () => fleet.vast.calls.filter((call) => call.operation === "attachSshKey");
    appendFileSync(`${sshd.env.SSH_KEY_FILE}.pub`, `${attached()[0].body.ssh_key}\n`);
    await expect.poll(watcher.completed).toBe(1);
    expect(attached()).toMatchObject([{ id: (await fleet.instance(id)).vastId, status: 200 }]);
  });
});
