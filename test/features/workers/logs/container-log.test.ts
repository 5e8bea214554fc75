import { expect, test } from "vitest";
import { startFleet } from "../../../support/fleet";
import { logOf } from "../support";

const operations = (fleet, ...names) =>
  fleet.vast.calls.filter(({ operation }) => names.includes(operation)).map(({ operation, id }) => [operation, id]);

test("a host with no network is killed at the deadline, with its container's log saved first", async () => {
  const fleet = await startFleet({ workload: { deadlines: { loading: 60 } } });
  const { id, vastId, token } = await fleet.rent({ defect: "no_network" });
  fleet.vast.setContainerLog(vastId, `token ${token}\ncurl: (6) Could not resolve host\n`);
  await fleet.pass(120);

  expect(await fleet.instance(id)).toMatchObject({ state: "killed", teardown: "confirmed" });
  expect(operations(fleet, "logs", "destroy")).toEqual([
    ["logs", vastId],
    ["destroy", vastId],
  ]);
  expect(await logOf(fleet, id, "container")).toEqual(["token [redacted]", "curl: (6) Could not resolve host"]);
});

test("a running worker that exits leaves its container's log, and the error in its timeline", async () => {
  const fleet = await startFleet({ settings: { graceSeconds: 20 } });
  const { id, vastId, token } = await fleet.run();
  await fleet.tick();
  fleet.vast.setContainerLog(vastId, `step 9\nCUDA error: out of memory (${token})\nbye\n`);
  fleet.vast.exit(vastId);
  await fleet.pass(60);

  expect(operations(fleet, "logs", "destroy").map(([operation]) => operation)).toEqual(["logs", "destroy"]);
  expect(await logOf(fleet, id, "container")).toHaveLength(3);
  expect(await fleet.events({ types: ["note"] })).toMatchObject([
    { instanceId: id, reason: "Its container's log ends with: CUDA error: out of memory ([redacted])" },
  ]);
});

test.each([
  ["refuses", { operation: "logs", reply: { status: 500, body: "no" } }],
  ["never answers", { operation: "logs", reply: "hang" }],
  ["never gets the upload", { operation: "logFile", reply: { status: 403, body: "" } }],
  [
    "names a plain HTTP address",
    { operation: "logs", reply: { status: 200, body: { result_url: "http://127.0.0.1:1/" } } },
  ],
])("the destroy goes out when Vast %s", async (_, fault) => {
  const fleet = await startFleet();
  const { id } = await fleet.rent();
  fleet.vast.faults.add({ ...fault, times: Infinity });
  await fleet.api.mutate("instances.kill", { id });
  await fleet.monitor.act();
  expect(fleet.vast.rentals()).toEqual([]);
  expect(await logOf(fleet, id, "container")).toEqual([]);
});

test("a worker that registered is destroyed without waiting for another's log", async () => {
  const fleet = await startFleet();
  const [silent, worker] = [await fleet.rent(), await fleet.run()];
  fleet.vast.faults.add({ operation: "logs", reply: "hang" });
  for (const { id } of [silent, worker]) await fleet.api.mutate("instances.kill", { id });
  await fleet.monitor.act();
  expect(operations(fleet, "destroy").map(([, id]) => id)).toEqual([worker.vastId, silent.vastId]);
});

test("fetching it again on demand adds only what is new, and is refused once it is gone", async () => {
  const fleet = await startFleet();
  const { id, vastId } = await fleet.rent();
  const fetchLog = async () => (await fleet.api.mutate("logs.fetchContainerLog", { id })).lines.map(({ text }) => text);
  fleet.vast.setContainerLog(vastId, "pulling\n");
  expect(await fetchLog()).toEqual(["pulling"]);
  fleet.vast.setContainerLog(vastId, "pulling\nstarted\n");
  expect(await fetchLog()).toEqual(["pulling", "started"]);

  await fleet.api.mutate("instances.kill", { id });
  await fleet.tick();
  await expect(fetchLog()).rejects.toMatchObject({ code: "PRECONDITION_FAILED" });
});
