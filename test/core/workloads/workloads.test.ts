import { expect, test } from "vitest";
import { IMAGE } from "../../features/workers/support";
import { startFleet, WORKLOAD } from "../../support/fleet";

const PASSWORD = "registry-pa55word";
const save = (fleet, fields) => fleet.api.mutate("workloads.save", { name: WORKLOAD, image: IMAGE, ...fields });
const createBody = async (fleet) => fleet.vast.rental((await fleet.rent()).vastId).body;

test("ports and a registry login reach Vast, and the password cannot be read back", async () => {
  const fleet = await startFleet();
  const image = "ghcr.io/acme/render:2";
  await save(fleet, {
    image,
    ports: [8080, " 9000/UDP ", "8080/tcp"],
    registry: { username: "ada", password: PASSWORD },
  });
  await save(fleet, { image, registry: { username: "ada", password: null } });

  const body = await createBody(fleet);
  expect(body.image_login).toBe(`-u ada -p ${PASSWORD} ghcr.io`);
  expect(Object.keys(body.env).filter((name) => name.startsWith("-p"))).toEqual(["-p 8080:8080", "-p 9000:9000/udp"]);
  const { workloads } = await fleet.api.query("workloads.list");
  expect(workloads[0].registry).toEqual({ server: "ghcr.io", username: "ada" });
  await fleet.restart();
  expect(fleet.services.redact(`denied for ${PASSWORD}`)).toBe("denied for [redacted]");

  await expect(save(fleet, { registry: { server: "other.example", username: "ada" } })).rejects.toThrow(
    "none is stored for other.example",
  );
  await save(fleet, { registry: null });
  expect((await createBody(fleet)).image_login).toBeNull();
});

test("a blank onstart means the worker script, and one from Windows loses its carriage returns", async () => {
  const fleet = await startFleet({ workload: { onstart: "one\r\ntwo" } });
  expect((await createBody(fleet)).onstart).toBe("one\ntwo");
  await save(fleet, { onstart: " \n" });
  expect((await createBody(fleet)).onstart).toContain("/worker.sh");
});

test("the largest workload that can be saved can be rented", async () => {
  const fleet = await startFleet();
  const longest = "'".repeat(16_384);
  await save(fleet, {
    env: { BIG: "x".repeat(29_680) },
    ports: Array.from({ length: 64 }, (_, index) => `${60_000 + index}/udp`),
    onstart: longest,
    commands: { setup: longest, benchmark: longest, run: longest },
    selfStopMinutes: 43_200,
  });
  expect(JSON.stringify((await createBody(fleet)).env).length).toBeLessThanOrEqual(32_768);
});

test("what Vast would refuse is refused when it is saved", async () => {
  const fleet = await startFleet();
  const cases = [
    [{ env: { A: "x".repeat(20_000), B: "x".repeat(20_000) } }, "more than Vast accepts"],
    [{ onstart: "é".repeat(9_000) }, "over Vast's 16384 bytes"],
    [{ ports: Array.from({ length: 65 }, (_, index) => index + 1) }, "at most 64 ports"],
    [{ ports: ["80 -v /:/host"] }, "ports[0]: must be a port"],
    [{ ports: [65_536] }, "ports[0]: must be a port"],
    [{ registry: { username: "ada", password: "two words" } }, "registry.password: must be printable"],
    [{ diskGb: 4 }, "diskGb"],
    [{ statusUrl: "file:///status" }, "statusUrl: must be an http(s) URL"],
    [{ env: { VAST_MANAGER_TOKEN: "mine" } }, "the manager sets this variable itself"],
  ];
  for (const [fields, cause] of cases) await expect(save(fleet, fields)).rejects.toThrow(cause);
});

test("only a live worker is given its commands", async () => {
  const fleet = await startFleet({ workload: { commands: { run: "render --all" } } });
  const { id, token } = await fleet.rent();
  const job = (headers) => fetch(`${fleet.url}/worker/job`, { headers });
  const asWorker = async () => (await job({ authorization: `Bearer ${token}` })).text();
  expect((await job({})).status).toBe(401);
  expect(await asWorker()).toContain("run='render --all'");
  await fleet.api.mutate("instances.kill", { id });
  expect(await asWorker()).toContain("run=''");
});

test("an empty secret is listed as empty, not as stored", async () => {
  const fleet = await startFleet({ workload: { env: { EMPTY: "", KEY: "secret" } } });
  expect((await fleet.api.query("workloads.list")).workloads[0].env).toEqual({ EMPTY: "", KEY: null });
});

test("a benchmark gate that nothing can pass is saved with a warning", async () => {
  const fleet = await startFleet();
  const warnings = async (fields) => (await save(fleet, fields)).warnings;
  expect(await warnings({ minRate: 40 })).toEqual([
    expect.stringContaining("a minimum rate, but no benchmark command"),
  ]);
  expect(await warnings({ minRate: null, maxCostPerUnit: 0.01 })).toEqual([expect.stringContaining("max cost")]);
  expect(await warnings({ commands: { benchmark: "echo 50" } })).toBeUndefined();
  expect(await warnings({ commands: {}, onstart: "report-by-myself" })).toBeUndefined();
  expect(await warnings({ onstart: null, minRate: 0 })).toBeUndefined();
});

test("a longer deadline applies to a live instance at once, and a shorter one from its next state", async () => {
  const fleet = await startFleet({ workload: { deadlines: { loading: 100 } } });
  const { id, report } = await fleet.rent();
  const secondsLeft = async () => (Date.parse((await fleet.instance(id)).deadlineAt) - fleet.clock.now()) / 1000;
  fleet.clock.advance(40_000);
  await save(fleet, { deadlines: { loading: 600 } });
  expect(await secondsLeft()).toBe(560);
  await save(fleet, { deadlines: { loading: 10, registered: 30 } });
  expect(await secondsLeft()).toBe(560);
  await report("register");
  expect(await secondsLeft()).toBe(30);
});
