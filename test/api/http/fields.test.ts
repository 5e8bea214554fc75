import { expect, test } from "vitest";
import { appRouter } from "../../../server/api/routers";
import { FIRST_RELEASE } from "../../../server/api/routers/released";
import { nearMiss } from "../../../server/lib/near-miss";
import { ADMIN_TOKEN, startFleet, WORKLOAD } from "../../support/fleet";

const refusal = (text) => ({ code: "BAD_REQUEST", message: expect.stringContaining(text) });
const ignored = (path) => `${path}: there is no such field, so it was ignored`;

test.each([
  ["maxprice", "maxPrice"],
  ["max_price", "maxPrice"],
  ["MAX-PRICE", "maxPrice"],
  ["maxPrize", "maxPrice"],
  ["maxPirce", "maxPrice"],
  ["limit", "limits"],
  ["limtis", "limits"],
  ["Bid", "bid"],
  ["id", undefined],
  ["comment", undefined],
  ["constructor", undefined],
])("%s is a slip for %s", (given, meant) => {
  expect(nearMiss(given, ["offerId", "bid", "minRate", "maxPrice", "limits"])).toBe(meant);
});

test("a misspelt field is refused at any depth, and nothing is done", async () => {
  const { api, vast, states } = await startFleet();
  const deploy = (fields) =>
    api.mutate("deploy.create", { offerId: vast.addOffer().id, workload: WORKLOAD, ...fields });
  const save = (fields) => api.mutate("workloads.save", { name: WORKLOAD, image: "other", ...fields });
  for (const [call, meant] of [
    [() => deploy({ maxprice: 0.01 }), "maxPrice"],
    [() => deploy({ limits: { max_hours: 1 } }), "limits.maxHours"],
    [() => save({ health: { prot: 80 } }), "health.port"],
    [() => api.mutate("instances.kill", { ID: 1 }), "id"],
    [() => api.mutate("hosts.banMany", { machines: [{ machineId: 7, reasn: "slow" }] }), "machines[].reason"],
    [() => api.query("events.list", { instance_id: 1 }), "instanceId"],
    [() => api.query("scaler.history", { workload: WORKLOAD, hour: 1 }), "hours"],
  ]) {
    await expect(call()).rejects.toMatchObject(refusal(`Did you mean ${meant}?`));
  }
  expect(await states()).toEqual([]);
  expect((await api.query("hosts.bans")).bans).toEqual([]);
});

test("a released procedure names the fields that it ignores, and only then has warnings", async () => {
  const { api, vast, url } = await startFleet();
  const deploy = (fields) =>
    api.mutate("deploy.create", { offerId: vast.addOffer().id, workload: WORKLOAD, ...fields });
  expect(await deploy({ colour: "red" })).toMatchObject({ id: 1, warnings: [ignored("colour")] });
  expect(await deploy({})).not.toHaveProperty("warnings");
  expect((await api.query("instances.list", { state: "running" })).warnings).toEqual([ignored("state")]);
  expect((await api.query("offers.search", { sort: "price" })).warnings).toEqual([ignored("sort")]);
  const machines = [1, 2].map((machineId) => ({ machineId, gpu: "4090" }));
  expect((await api.mutate("hosts.banMany", { machines })).warnings).toEqual([ignored("machines[].gpu")]);
  const flood = Object.fromEntries(Array.from({ length: 5_000 }, (_, index) => [`extra${index}`, 1]));
  expect((await deploy(flood)).warnings).toHaveLength(10);

  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  expect((await fetch(`${url}/api/trpc/fleet.releaseHold`, { method: "POST", headers })).status).toBe(200);
});

test("new procedures, and those that always did, refuse any unknown field", async () => {
  const fleet = await startFleet();
  const worker = fleet.as((await fleet.run()).token);
  const procedures = appRouter._def.procedures;
  expect([...FIRST_RELEASE].filter((path) => !procedures[path])).toEqual([]);
  const strict = [...Object.keys(procedures).filter((path) => !FIRST_RELEASE.has(path)), "settings.update"];
  expect(strict).toContain("instances.setLimits");
  for (const path of strict) {
    const api = ["instances.execDone", "instances.checkAddress", "instances.syncTasks"].includes(path)
      ? worker
      : fleet.api;
    const call = procedures[path]._def.type === "query" ? api.query : api.mutate;
    await expect(call(path, { colour: "red" }), path).rejects.toMatchObject(refusal("colour: there is no such field"));
  }
});

test("a misspelt field costs a worker no heartbeat, and the script's own fields cause no warning", async () => {
  const fleet = await startFleet();
  const { id, report } = await fleet.run();
  expect(await report("running", { script: 2, health: "passing", healthDetail: "" })).not.toHaveProperty("warnings");
  expect((await report("heartbeat", { gpu_util: 90 })).warnings).toEqual([
    `${ignored("gpu_util")}. Did you mean gpuUtil?`,
  ]);
  expect((await fleet.instance(id)).lastHeartbeatAt).not.toBeNull();
});
