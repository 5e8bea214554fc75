import { expect, test } from "vitest";
import { z } from "zod";
import { describeRoutes } from "../../../server/api/openapi/routes";
import { appRouter } from "../../../server/api/routers";
import { ADMIN_TOKEN, startFleet, WORKLOAD } from "../../support/fleet";
import { callsAbout, get, LISTS, OTHER, populate, startOwnTeam } from "../two-teams";

const PROCEDURES = Object.entries(appRouter._def.procedures).map(([path, { _def }]) => ({ path, ..._def }));
const NOBODY = {
  name: "nobody",
  id: 901,
  spare: { id: 902 },
  execId: 903,
  batchId: 904,
  taskId: 905,
  suggestionId: 906,
};

const outcome = (call) => call.catch(({ code, message }) => ({ code, message }));
const send = (client, type, path, input) => outcome(client[type === "query" ? "query" : "mutate"](path, input));
const withoutNames = (refusal) => JSON.stringify(refusal).replace(/\d+|zebra|nobody/g, "_");
const routesAbout = ({ name, id, taskId }) => [
  `/api/costs.csv?workload=${name}`,
  `/api/endpoints?workload=${name}`,
  `/api/logs/download?id=${id}`,
  `/api/logs/download?id=${-taskId}`,
];

test("a procedure that lets limited tokens in has said what each id and name in its input stands for", () => {
  const NAMES_SOMETHING = /^(ids?|name|workloads?|\w+Ids?)$/;
  // Vast's own ids, a batch's title, and the filter of a list that is narrowed anyway.
  const HARMLESS = /\.(offerIds?|machineId|proposalId|requestId)$|^tasks.submit.name$|^events.list.instanceId$/;
  const unsaid = PROCEDURES.filter(({ meta }) => meta?.scoped).flatMap(({ path, meta, inputs }) =>
    inputs
      .flatMap((schema) => Object.keys(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }).properties))
      .filter((field) => NAMES_SOMETHING.test(field) && !meta.scoped[field])
      .map((field) => `${path}.${field}`),
  );
  expect(unsaid.filter((field) => !HARMLESS.test(field))).toEqual([]);
});

test("a limited token does its own daily work, and neither sees nor changes anything of another workload", async () => {
  const { fleet, own, token, limited } = await startOwnTeam();
  const { api } = fleet;
  const ownCalls = callsAbout(own);
  const live = await fleet.dashboard({ token });
  live.socket.emit("fleet:watch");
  await expect.poll(() => live.received("fleet:snapshot")).toHaveLength(1);

  // The market is shared, and the log's position is everyone's.
  const SHARED = ["seq", "search"];
  async function everythingSeen() {
    const queries = [...LISTS.map((path) => [path]), ...ownCalls.queries].filter(([path]) => !/^offers/.test(path));
    const seen = {};
    for (const [path, input] of queries) seen[`${path} ${JSON.stringify(input)}`] = await limited.query(path, input);
    for (const path of ["/metrics", "/api/costs.csv", ...routesAbout(own)]) seen[path] = await get(fleet, path, token);
    return JSON.parse(JSON.stringify(seen, (key, value) => (SHARED.includes(key) ? undefined : value)));
  }

  // Another team arrives, and no list, count or total moves.
  const alone = await everythingSeen();
  expect(Object.values(alone).filter(({ status }) => status > 200)).toEqual([]);
  expect(alone["fleet.status undefined"]).toMatchObject({ credit: null, conditions: [{}, {}] });
  const other = await populate(fleet, OTHER, 7);
  await api.mutate("hosts.ban", { machineId: 4242, reason: `It broke ${OTHER}` });
  await api.mutate("tokens.create", { name: OTHER, role: "viewer" });
  await api.mutate("settings.update", { dailyBudget: 12_345 });
  expect(await everythingSeen()).toEqual(alone);

  // Time passes, and money is spent.
  fleet.vast.addRental({ label: `${OTHER}'s notebook` });
  const banned = fleet.vast.addOffer({ machine_id: 4242 });
  await fleet.pass(60);
  await fleet.runJob("accrue costs");
  await fleet.runJob("sample history");
  const ownCosts = await api.query("costs.report", { workload: WORKLOAD });
  expect(ownCosts.totals.total).toBeGreaterThan(0);
  expect(await limited.query("costs.report")).toEqual(ownCosts);
  expect((await limited.query("costs.outlook")).today).toBeCloseTo(ownCosts.totals.total, 9);
  expect(await get(fleet, "/api/costs.csv", token)).toEqual(await get(fleet, routesAbout(own)[0], ADMIN_TOKEN));
  const market = await limited.query("offers.search", { fresh: true });
  expect(market.offers.filter(({ badHost }) => badHost)).toHaveLength(1);
  expect(JSON.stringify([await everythingSeen(), market])).not.toContain(OTHER);
  expect(await limited.query("events.list", { instanceId: other.id })).toEqual({ events: [] });

  // What is foreign answers as what does not exist, and all else is closed.
  const { seq } = await api.query("instances.list");
  const [foreign, missing] = [callsAbout(other), callsAbout({ ...NOBODY, offerId: other.offerId })];
  for (const [type, list] of [
    ["query", "queries"],
    ["mutation", "mutations"],
  ]) {
    for (const [index, [path, input]] of foreign[list].entries()) {
      const refusal = await send(limited, type, path, input);
      expect(refusal.code, path).toBe("NOT_FOUND");
      expect(withoutNames(refusal)).toBe(withoutNames(await send(limited, type, ...missing[list][index])));
    }
  }
  const walked = new Set([
    ...LISTS,
    "auth.signInLink",
    ...[...foreign.queries, ...foreign.mutations].map(([path]) => path),
  ]);
  for (const { path, type } of PROCEDURES.filter(({ path }) => !walked.has(path))) {
    expect((await send(limited, type, path, {})).code, path).toBe("FORBIDDEN");
  }
  for (const [index, path] of routesAbout(other).entries()) {
    const refusal = await get(fleet, path, token);
    expect(refusal.status, path).toBe(404);
    expect(withoutNames(refusal)).toBe(withoutNames(await get(fleet, routesAbout(NOBODY)[index], token)));
  }
  // MCP has a test of its own.
  const scopedPaths = ["/mcp", "/metrics", ...routesAbout(own)].map((path) => path.split("?")[0]);
  for (const route of fleet.routes) {
    const [method, path] = route.split(" ");
    const isPublic = describeRoutes()[path]?.[method.toLowerCase()]?.security.length === 0;
    if (isPublic || scopedPaths.includes(path)) continue;
    const { status } = await fetch(fleet.url + path, { method, headers: { authorization: `Bearer ${token}` } });
    expect([401, 403], route).toContain(status);
  }
  expect((await get(fleet, "/api/logs/download?id=0", token)).status).toBe(403);
  const mine = { workload: WORKLOAD, tasks: [{ command: "ls" }] };
  for (const [path, input, code] of [
    ["tasks.cancel", { ids: [own.taskId + 1, other.taskId + 1] }, "NOT_FOUND"],
    ["tasks.submit", { ...mine, batchId: other.batchId }, "NOT_FOUND"],
    ["instances.kill", { id: ` ${other.id} ` }, "NOT_FOUND"],
    ["workloads.save", { name: " ZEBRA " }, "NOT_FOUND"],
    ["demand.configure", { workload: WORKLOAD, source: "curio", curioUrl: "postgres://db.invalid/x" }, "FORBIDDEN"],
  ]) {
    await expect(limited.mutate(path, input), path).rejects.toMatchObject({ code });
  }
  await expect(limited.query("logs.read", { id: 0 })).rejects.toMatchObject({ code: "FORBIDDEN" });
  expect(await fleet.events({ after: seq })).toEqual([]);

  // Refusals keep quiet about the rest of the fleet.
  const deploy = (offerId, more = {}) =>
    outcome(limited.mutate("deploy.create", { workload: "Render", offerId, ...more }));
  const offerId = fleet.vast.addOffer({ dph_total: 0.5 }).id;
  expect((await deploy(other.offerId)).message).toBe(`Offer ${other.offerId} is taken`);
  expect((await deploy(banned.id)).message).toBe("Machine 4242 is banned");
  await api.mutate("settings.update", { maxInstances: 3 });
  expect((await deploy(offerId)).message).toBe("The fleet's instance cap of 3 is reached");
  await api.mutate("settings.update", { maxInstances: 100, maxDph: 14.9 });
  expect((await deploy(offerId)).message).toMatch(/spend cap of \S+ leaves less$/);
  await api.mutate("settings.update", { maxDph: 100 });

  // Its request ids are its own.
  const { id } = await deploy(offerId, { requestId: `deploy of ${OTHER}` });
  expect(await fleet.instance(id)).toMatchObject({ workload: WORKLOAD, createdBy: "operator:team" });
  expect(await deploy(offerId, { requestId: `deploy of ${OTHER}` })).toEqual({ id });
  // A cap that is lowered meanwhile stops it, and its record is as quiet as a refusal.
  await api.mutate("settings.update", { maxInstances: 3 });
  await fleet.monitor.act();
  expect((await fleet.instance(id)).killReason).toBe("Not rented: The fleet's instance cap of 3 is reached");
  await api.mutate("settings.update", { maxInstances: 100 });
  const submit = () => limited.mutate("tasks.submit", { ...mine, requestId: `tasks of ${OTHER}` });
  expect((await submit()).ids).toEqual((await submit()).ids);

  // Sockets.
  const watch = (name, id) => live.socket.emitWithAck(`${name}:watch`, { id });
  for (const [name, id] of [
    ["logs", other.id],
    ["logs", -other.taskId],
    ["cuzk", other.id],
  ]) {
    expect(withoutNames(await watch(name, id))).toBe(withoutNames(await watch(name, Math.sign(id) * 900)));
  }
  expect((await watch("logs", 0)).error).toMatch(/whole fleet/);
  expect([await watch("logs", own.id), await watch("cuzk", own.id)]).toEqual([{ ok: true }, { ok: true }]);
  for (const { worker, name } of [other, own]) {
    fleet.vast.patch(worker.vastId, { gpu_temp: 71 });
    await worker.report("pushLogs", { source: "run", text: `${name} again\n` });
  }
  await fleet.tick();
  await expect.poll(() => live.received("logs:lines").map(({ id }) => id)).toEqual([own.id]);
  await expect.poll(() => live.received("fleet:telemetry").length).toBeGreaterThan(0);

  // Its own orders all get past the scope.
  for (const [path, input] of ownCalls.mutations) {
    const { code, message } = (await send(limited, "mutation", path, input)) ?? {};
    if (path !== "scaler.approve") expect(`${code} ${message}`, path).not.toMatch(/FORBIDDEN|INTERNAL|There is no/);
  }
  expect((await fleet.instance(own.spare.id)).state).toBe("killed");

  const { events } = await limited.query("events.list");
  const late = await fleet.dashboard({ token, after: 0 });
  late.socket.emit("fleet:watch");
  await expect.poll(() => late.events).toEqual(events);
  await expect.poll(() => live.events).toEqual(events.filter((event) => event.seq >= live.events[0].seq));
  await expect.poll(() => late.received("fleet:snapshot")).toHaveLength(1);
  const patched = () => live.received("fleet:patch").flatMap(({ changed }) => changed);
  await expect.poll(patched).toContainEqual(expect.objectContaining({ id: own.spare.id, state: "killed" }));
  const told = [
    ...[...patched(), ...late.received("fleet:snapshot")[0].instances].map(({ id }) => id),
    ...live.received("fleet:telemetry").flatMap((rows) => rows.map(([id]) => id)),
    ...events.flatMap(({ instanceId }) => instanceId ?? []),
  ];
  expect(new Set(told)).toEqual(new Set([own.id, own.spare.id, id]));
  const statuses = [...live.received("fleet:status"), late.received("fleet:snapshot")[0].status];
  expect(JSON.stringify([statuses, events])).not.toContain(OTHER);
  expect(statuses.filter(({ credit }) => credit)).toEqual([]);
});

test("a scope follows a rename, open sockets included, and does not pass to a new workload of a deleted name", async () => {
  const fleet = await startFleet();
  const { api } = fleet;
  const create = (workloads, role = "viewer") => api.mutate("tokens.create", { name: role, role, workloads });
  await expect(create(["nobody"])).rejects.toThrow('There is no workload named "nobody"');
  await expect(create([])).rejects.toThrow("workloads: must name a workload");
  const { token, workloads } = await create([" RENDER ", "render"]);
  expect(workloads).toEqual([WORKLOAD]);
  const pusher = fleet.as((await create([WORKLOAD], "demand")).token);
  const names = async () => (await fleet.as(token).query("workloads.list")).workloads.map(({ name }) => name);
  const live = await fleet.dashboard({ token });
  live.socket.emit("fleet:watch");

  await api.mutate("workloads.rename", { name: WORKLOAD, to: "film" });
  await api.mutate("workloads.save", { name: WORKLOAD, image: "example/stranger:1" });
  await api.mutate("workloads.copy", { name: "film", to: "sequel" });
  await fleet.request();
  const id = await fleet.request({}, { workload: "film" });
  expect(await names()).toEqual(["film"]);
  expect(await pusher.mutate("demand.report", { workload: "film", queued: 0, running: 0 })).toEqual({ ok: true });
  await expect(pusher.mutate("demand.report", { workload: WORKLOAD, queued: 0, running: 0 })).rejects.toThrow(
    /no workload/,
  );
  await expect.poll(() => live.events).toMatchObject([{ action: "renamed" }, { instanceId: id }]);
  const shown = () => [
    ...live.received("fleet:snapshot").flatMap(({ instances }) => instances),
    ...live.received("fleet:patch").flatMap(({ changed }) => changed),
  ];
  await expect.poll(() => new Set(shown().map((row) => row.id))).toEqual(new Set([id]));

  await api.mutate("instances.kill", { id });
  await api.mutate("workloads.delete", { name: "film" });
  await api.mutate("workloads.save", { name: "film", image: "example/stranger:1" });
  expect(await names()).toEqual([]);
  await expect.poll(() => live.received("fleet:snapshot").at(-1).instances).toEqual([]);
  expect((await fleet.as(token).query("instances.list")).instances).toEqual([]);
});
