import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { badHosts, hostResults } from "../../../../server/store/schema";
import { IMAGE, startLegacyFleet } from "../support";

const FILES = ["status.json", "host-perf.json", "bad-host.json"].map((name) => ({
  name,
  text: readFileSync(new URL(`../../../fixtures/go-manager/${name}`, import.meta.url), "utf8"),
}));
const [RUNNING, BENCHMARKING] = JSON.parse(FILES[0].text);
const file = (entries) => ({ name: "export.json", text: JSON.stringify(entries) });

/** Vast still has two of the export's three live workers. */
async function startMigrating() {
  const { fleet, call } = await startLegacyFleet({ workload: { minRate: 50, unit: "proofs" } });
  fleet.vast.addRental({ id: 501, image: IMAGE, machine_id: 7002 });
  fleet.vast.addRental({ id: 502, image: IMAGE, machine_id: 7003 });
  const run = (options = {}) => fleet.api.mutate("legacy.import", { files: FILES, ...options });
  return { fleet, call, run, stored: (table) => fleet.services.db.select().from(table) };
}

test("bad hosts, benchmarks and live workers carry over, once", async () => {
  const { fleet, call, run, stored } = await startMigrating();
  const all = { badHosts: 2, benchmarks: 2, workers: 2 };
  const before = await fleet.events();
  expect((await run({ dryRun: true })).imported).toEqual(all);
  expect(await fleet.events()).toEqual(before);

  const { imported, report } = await run();
  expect(imported).toEqual(all);
  expect(report).toContain("status.json #3: C.503: Vast does not list it on this account");
  const events = await fleet.events();
  expect((await run()).unchanged).toEqual(all);
  expect(await fleet.events()).toEqual(events);

  expect(await stored(badHosts)).toMatchObject([
    { machineId: 7001, reason: "slow disk", automatic: false, createdAt: new Date("2024-03-01T12:00Z") },
    { machineId: 7002, reason: "Banned in the Go manager", createdAt: new Date("2024-03-02T07:30Z") },
  ]);
  expect(await stored(hostResults)).toMatchObject([
    { machineId: 7002, rate: 41.5, workload: "render" },
    { machineId: 7003, numGpus: 2, rate: 96, at: new Date("2024-03-03T08:00Z") },
  ]);

  expect(await call("/register", { label: "C.501" })).toEqual({ status: 200, uuid: RUNNING.uuid, runner_id: 11 });
  expect((await call("/bench-done", { uuid: RUNNING.uuid, rate: 41.5 })).passed).toBe(true);
  expect((await call("/bench-done", { uuid: BENCHMARKING.uuid, rate: 55 })).passed).toBe(true);
  expect(await fleet.states()).toEqual(["running", "bench_done"]);
  const newcomer = await fleet.rent();
  expect((await newcomer.report("register")).runnerId).toBe(21);
});

test("an imported ban blocks rentals and kills no worker, imported or deployed", async () => {
  const { fleet, run } = await startMigrating();
  await fleet.run({ rate: 60, offer: { machine_id: 7001 } });
  await run({ files: [FILES[0]] });
  await fleet.pass(20);
  expect((await run()).notes).toContain("Machine 7001 is banned for new rentals; its instances here go on.");
  await fleet.pass(600);
  expect(await fleet.states()).toEqual(["running", "running", "params_done"]);
  for (const machine_id of [7001, 7002]) {
    await expect(fleet.request({ machine_id })).rejects.toMatchObject({ code: "CONFLICT" });
  }
});

test("a worker imported along with its machine's ban goes on, and one that is down stays stopped", async () => {
  const { fleet, run } = await startMigrating();
  fleet.vast.addRental({ id: 503, image: IMAGE, actual_status: "exited" });
  await run();
  await fleet.pass(600);
  expect(await fleet.states()).toEqual(["running", "params_done", "stopped"]);
});

test("an adopted worker is given its ids", async () => {
  const { fleet, call, run } = await startMigrating();
  await fleet.pass(60);
  await fleet.api.mutate("instances.adopt", { vastId: 501 });
  await run();
  expect((await call(`/runner-id?uuid=${RUNNING.uuid}`)).runner_id).toBe(11);
  expect(await fleet.states()).toEqual(["running", "params_done"]);
});

test("each skipped entry has its reason, and spoils no other", async () => {
  const { fleet, run } = await startMigrating();
  await fleet.run({ rate: 60 });
  fleet.vast.addRental({ id: 505, image: "example/other:1" });
  const workers = [
    { ...RUNNING, runner_id: 1 },
    { ...RUNNING, label: "C.505" },
    { ...RUNNING, label: "box" },
    { ...RUNNING, state: "paused" },
    BENCHMARKING,
    { ...BENCHMARKING, label: "C.501", uuid: RUNNING.uuid },
  ];
  const bans = [{ machine_id: "12x", reason: "typo" }, null, { machine_id: 7009 }];
  const { skipped, imported } = await run({ files: [file(workers), { ...file(bans), name: "hosts.json" }] });
  expect(imported).toEqual({ badHosts: 1, benchmarks: 0, workers: 1 });
  const causes = [
    "has its runner id, 1",
    "no workload has its image",
    "not C.<Vast id>",
    "state:",
    "earlier worker has the runner id 12",
    "machine_id: must be a number",
    "expected object",
  ];
  expect(skipped.map((entry) => entry.reason)).toEqual(causes.map((cause) => expect.stringContaining(cause)));
});

test("an unreadable file, or Vast being away, imports nothing", async () => {
  const { fleet, run, stored } = await startMigrating();
  const withFile = (text) => run({ files: [...FILES, { name: "odd.json", text }] });
  await expect(withFile("[{")).rejects.toThrow("odd.json is not JSON");
  await expect(withFile('{"error":"not found"}')).rejects.toThrow("odd.json must hold a JSON list");
  await expect(withFile('[{"id":1}]')).rejects.toThrow("odd.json is not an export");
  fleet.vast.faults.add({ operation: "list", reply: { status: 500, body: "down" } });
  await expect(run()).rejects.toMatchObject({ code: "BAD_GATEWAY" });
  expect(await stored(badHosts)).toEqual([]);
  expect((await withFile("\uFEFFnull\r\n")).imported.badHosts).toBe(2);
});
