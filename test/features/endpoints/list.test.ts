import { expect, test } from "vitest";
import { serviceName } from "../../../server/features/endpoints/names";
import { publicHost } from "../../../server/vast/public-host";
import { embeddedTest } from "../../support/database";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { askEndpoints, endpointsOf, listedIds, SERVICE, showAddress } from "./support";

test("lists the ready workers of one workload, at the address that Vast shows", async () => {
  const fleet = await startFleet({ workload: SERVICE });
  await fleet.api.mutate("workloads.save", { name: "other", image: "example/other:1", ...SERVICE });
  const [ready, warming, odd] = await fleet.runMany(3);
  await fleet.run({ deploy: { workload: "other" } });
  await fleet.rent();
  await warming.report("heartbeat", { health: "starting" });
  showAddress(fleet, ready.vastId, " 203.0.113.7\n", 41000);
  showAddress(fleet, warming.vastId, "2001:db8::7", 42000);
  showAddress(fleet, odd.vastId, "intranet.example", 43000);
  await fleet.pass(1);

  expect(await endpointsOf(fleet)).toEqual([{ instanceId: ready.id, host: "203.0.113.7", port: 41000 }]);
  expect(await fleet.instance(odd.id)).toMatchObject({ ready: true, endpoints: null, unlisted: "no_address" });

  await warming.report("heartbeat", { health: "passing" });
  await ready.report("heartbeat", { health: "failing" });
  const { body } = await askEndpoints(fleet, { format: "prometheus", port: "8000" });
  expect(body).toMatchObject([{ targets: ["[2001:db8::7]:42000"], labels: { instance: `${warming.id}` } }]);
});

embeddedTest(
  "serves no address that was asked for before the latest start, and keeps one while Vast is down",
  async () => {
    const fleet = await startFleet({ workload: SERVICE });
    const worker = await fleet.run();
    const boot = async (bootId) => {
      await worker.report("register", { bootId });
      await worker.report("running");
    };
    const ports = async () => (await endpointsOf(fleet)).map(({ port }) => port);
    await fleet.pass(1);
    const [first] = await ports();

    const recover = fleet.vast.faults.add({ operation: "list", times: Infinity, reply: { status: 500, body: {} } });
    await fleet.pass(40);
    expect(await ports()).toEqual([first]);
    await boot("restarted");
    await fleet.pass(1);
    expect(await fleet.instance(worker.id)).toMatchObject({ ready: true, endpoints: null, unlisted: "address_unread" });
    recover();
    await fleet.pass(1);
    expect(await ports()).toEqual([first]);

    // A page that was on its way during the start.
    let release;
    const calls = fleet.vast.calls.length;
    fleet.vast.faults.add({ operation: "list", applied: true, until: new Promise((resolve) => (release = resolve)) });
    fleet.clock.advance(1000);
    const tick = fleet.monitor.tick();
    await expect.poll(() => fleet.vast.calls.slice(calls).map(({ operation }) => operation)).toContain("list");
    fleet.clock.advance(1000);
    await boot("again");
    release();
    await tick;
    expect(await ports()).toEqual([]);

    await fleet.api.mutate("instances.stop", { id: worker.id });
    await fleet.pass(20);
    await fleet.api.mutate("instances.start", { id: worker.id });
    await fleet.pass(40);
    await boot("started");
    expect(await ports()).toEqual([]);
    await fleet.pass(1);
    expect(await ports()).toEqual([expect.any(Number)]);
    expect(await ports()).not.toEqual([first]);
  },
);

embeddedTest("takes a query as people type it, and names what is wrong with one", async () => {
  const fleet = await startFleet({ workload: { ports: [8000, "9000/udp"] } });
  const worker = await fleet.run();
  await fleet.pass(1);
  const { token: viewer } = await fleet.api.mutate("tokens.create", { name: "proxy", role: "viewer" });

  for (const port of [" 8000 / TCP", "8000", "9000", "9000/udp"]) {
    const { body } = await askEndpoints(fleet, { workload: " RENDER ", port, format: "JSON" }, viewer);
    expect(body).toMatchObject({ endpoints: [{ instanceId: worker.id }] });
  }
  for (const [query, status, error] of [
    [{}, 400, "port is needed: render opens 8000/tcp, 9000/udp"],
    [{ port: "80" }, 400, "Port 80 is not among the workload's ports"],
    [{ port: "http" }, 400, "port: must be a container port"],
    [{ port: "8000", format: "nginx" }, 400, "format: must be json, traefik or prometheus"],
    [{ port: "8000", fromat: "traefik" }, 400, "fromat"],
    [{ format: "traefik" }, 400, "port is needed for a poller's format"],
    [{ port: "9000", format: "traefik" }, 400, "is not TCP"],
    [{ port: "8000", format: "traefik", host: "a`) || Host(`b" }, 400, "host: must be a host name"],
    [{ port: "8000", host: "llm.example" }, 400, "for format=traefik"],
    [{ workload: "" }, 400, "workload: is needed"],
    [{ workload: "nothing" }, 404, 'no workload named "nothing"'],
  ]) {
    expect(await askEndpoints(fleet, query)).toEqual({ status, body: { error: expect.stringContaining(error) } });
  }
  expect((await askEndpoints(fleet, { port: "8000" }, null)).status).toBe(401);
  expect((await askEndpoints(fleet, { port: "8000" }, worker.token)).status).toBe(403);

  await fleet.api.mutate("workloads.save", { name: WORKLOAD, ports: [8001] });
  expect(await endpointsOf(fleet, { port: "8000" })).toHaveLength(1);
  expect(await listedIds(fleet)).toEqual([]);
});

test("only a public IP address is handed out, unless Vast is simulated", () => {
  const inward = ["127.0.0.1", "10.1.2.3", "169.254.0.9", "192.168.1.1", "0.0.0.0", "fd00::1", "::ffff:10.0.0.1"];
  expect([...inward, "db.internal", "2130706433", null].filter((host) => publicHost(host, false))).toEqual([]);
  expect(["203.0.113.7", "2001:db8::7"].every((host) => publicHost(host, false) === host)).toBe(true);
  expect(publicHost("127.0.0.1", true)).toBe("127.0.0.1");
});

test("any workload's name gives a plain name for a service", () => {
  const names = ["Café v1.2_b", "模型"].map((name) => serviceName(name, "8000/tcp"));
  expect(names).toEqual(["cafe-v1-2-b-8000", "workload-8000"]);
});

embeddedTest("rentals that Vast no longer has leave the list, though their kills are held", async () => {
  const fleet = await startFleet({ workload: SERVICE, settings: { graceSeconds: 20 } });
  const [kept, ...gone] = await fleet.runMany(6);
  await fleet.pass(1);
  for (const { vastId } of gone) fleet.vast.vanish(vastId);
  await fleet.pass(80);
  expect([await fleet.conditions(), await listedIds(fleet)]).toEqual([["hold"], [kept.id]]);
});
