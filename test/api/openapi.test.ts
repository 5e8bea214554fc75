import { Validator } from "@seriousme/openapi-schema-validator";
import Ajv from "ajv/dist/2020";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { REPLIES } from "../../server/api/openapi/schemas";
import { appRouter } from "../../server/api/routers";
import { ADMIN_TOKEN, WORKLOAD } from "../support/fleet";
import { callsAbout, LISTS, startOwnTeam } from "./two-teams";

const PROCEDURES = appRouter._def.procedures;
const JSON_TYPE = "application/json";

/** The document lets replies gain fields. Here one that it does not name is an error. */
function closed(document) {
  return JSON.parse(JSON.stringify(document), (_, value) =>
    [value?.type].flat().includes("object") ? { additionalProperties: false, ...value } : value,
  );
}

/** Makes real calls, and holds what is sent and what comes back against the document. */
function createChecker(fleet, document) {
  const ajv = addFormats(
    new Ajv({ strict: false, inlineRefs: false, code: { optimize: false }, validateSchema: false }),
  );
  ajv.addSchema({ $id: "api", components: closed(document.components) });
  const compiled = new Map();
  function faultsOf(schema, value) {
    const text = JSON.stringify(closed(schema)).replaceAll('"#/', '"api#/');
    if (!compiled.has(text)) compiled.set(text, ajv.compile(JSON.parse(text)));
    const validate = compiled.get(text);
    return validate(value) ? null : ajv.errorsText(validate.errors);
  }

  const succeeded = new Set();
  async function request(method, address, { token = ADMIN_TOKEN, body = undefined, headers = {} } = {}) {
    const path = address.split("?")[0];
    const operation = document.paths[path][method.toLowerCase()];
    const sent = { authorization: `Bearer ${token}`, "content-type": JSON_TYPE, ...headers };
    const response = await fetch(fleet.url + address, {
      method,
      body: JSON.stringify(body),
      headers: sent,
      redirect: "manual",
    });
    const { content } = operation.responses[response.status] ?? operation.responses.default;
    const type = response.headers.get("content-type")?.split(";")[0];
    const reply = type === JSON_TYPE ? await response.json() : await response.text();
    const schema = content?.[type]?.schema;
    if (content) expect(schema ? faultsOf(schema, reply) : `no ${type}`, `${path} ${response.status}`).toBeNull();
    if (response.status < 400) succeeded.add(operation.operationId);
    return { status: response.status, reply, schema, operation };
  }

  async function call(path, input = undefined, token = ADMIN_TOKEN) {
    const address = `/api/trpc/${path}`;
    const answer = await (PROCEDURES[path]._def.type === "query"
      ? request("GET", input ? `${address}?${new URLSearchParams({ input: JSON.stringify(input) })}` : address, {
          token,
        })
      : request("POST", address, { token, body: input ?? {} }));
    const takes = answer.operation.requestBody ?? answer.operation.parameters?.[0];
    return {
      ...answer,
      data: answer.reply.result?.data,
      inputFaults: input ? faultsOf(takes.content[JSON_TYPE].schema, input) : null,
    };
  }
  return { request, call, faultsOf, succeeded };
}

test("the OpenAPI document is valid, whole, and true to a populated manager's replies", async () => {
  const { fleet, own, token } = await startOwnTeam();
  const document = await (await fetch(`${fleet.url}/api/openapi.json`)).json();
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ route: `${method.toUpperCase()} ${path}`, ...operation })),
  );
  const served = Object.entries(PROCEDURES).map(
    ([path, { _def }]) => `${_def.type === "query" ? "GET" : "POST"} /api/trpc/${path}`,
  );
  expect(operations.map(({ route }) => route).sort()).toEqual([...served, ...fleet.routes].sort());
  expect(operations.filter(({ summary }) => !summary)).toEqual([]);
  expect(
    Object.keys(PROCEDURES).filter((path) => !(path in REPLIES)),
    "Run: npm run openapi",
  ).toEqual([]);

  const { request, call, faultsOf, succeeded } = createChecker(fleet, document);
  async function callAll(calls, as = ADMIN_TOKEN) {
    for (const [path, input] of calls) expect((await call(path, input, as)).inputFaults, path).toBeNull();
  }

  const rental = fleet.vast.addRental({ label: "notebook" });
  const worker = await fleet.rent();
  const reports = {
    ...{ register: { bootId: "first", script: 4 }, paramsDone: undefined, benchDone: { rate: 50 }, running: {} },
    ...{
      heartbeat: { completed: 3, progress: 0.5 },
      syncTasks: { bootId: "first", held: [] },
      checkAddress: undefined,
    },
    ...{
      pushLogs: { source: "run", text: "hello\n" },
      execDone: { id: 9, exitCode: 0, base64: "" },
      failed: { reason: "It broke" },
      drained: undefined,
    },
  };
  await callAll(
    Object.entries(reports).map(([name, input]) => [`instances.${name}`, input]),
    worker.token,
  );
  await callAll([
    ["hosts.ban", { machineId: 1, hours: 2 }],
    ["hosts.banMany", { machines: [{ machineId: 2 }, { machineId: 3 }] }],
    ["hosts.unban", { machineId: 2 }],
    ["hosts.unbanMany", { machineIds: [3] }],
    ["alerts.create", { name: "hook", kind: "webhook", url: `${fleet.url}/hook`, enabled: false }],
    ["alerts.update", { id: 1, name: "other" }],
    ["agent.configure", { maxSteps: 3 }],
    ["settings.update", { dailyBudget: 500 }],
    ["tokens.create", { name: "guest", role: "viewer", expiresAt: "1d", workloads: [WORKLOAD] }],
    ["tokens.revoke", { id: 3 }],
    ["workloads.copy", { name: WORKLOAD, to: "twin" }],
    ["workloads.rename", { name: "twin", to: "spare" }],
    ["workloads.delete", { name: "spare" }],
    ["deploy.create", { workload: WORKLOAD, offerId: fleet.vast.addOffer().id, dryRun: true }],
    ["auth.signInLink"],
    ["fleet.releaseHold"],
  ]);
  await fleet.pass(40);
  for (const job of ["accrue costs", "sample history"]) await fleet.runJob(job);

  const { queries, mutations } = callsAbout({ ...own, offerId: fleet.vast.addOffer().id });
  const allQueries = Object.keys(PROCEDURES).filter((path) => PROCEDURES[path]._def.type === "query");
  await callAll([...allQueries.map((path) => [path]), ...queries]);
  await callAll(
    LISTS.map((path) => [path]),
    token,
  );
  expect(allQueries.filter((path) => !succeeded.has(path))).toEqual([]);

  const text = (await call("fleet.export")).data.text.replace("dailyBudget: 500", "dailyBudget: 600");
  const { planId, changes } = (await call("fleet.plan", { text })).data;
  expect((await call("fleet.applyPlan", { text, planId })).data.changes).toEqual(changes);
  expect(changes).toHaveLength(1);

  for (const format of ["json", "traefik", "prometheus"]) {
    const { reply } = await request("GET", `/api/endpoints?workload=${WORKLOAD}&port=8000&format=${format}`);
    expect(JSON.stringify(reply)).toContain("203.0.113.7");
  }
  for (const address of [
    "/healthz",
    "/metrics",
    "/api/openapi.json",
    "/api/fleet.schema.json",
    "/api/costs.csv",
    `/api/logs/download?id=${own.id}`,
    "/auth/link?code=x",
    "/worker.sh",
  ]) {
    expect((await request("GET", address)).status, address).toBeLessThan(400);
  }
  await request("GET", "/worker/job", { token: own.worker.token });
  await request("POST", "/auth/sign-in", { body: { token } });
  await request("POST", "/auth/sign-out");
  await request("POST", "/mcp", { body: { jsonrpc: "2.0", id: 1, method: "tools/list" } });

  await callAll([...mutations, ["instances.adopt", { vastId: rental.id }], ["events.list", { limit: 10_000 }]]);
  expect(succeeded.size).toBeGreaterThan(0.8 * operations.length);

  // Refusals.
  const refused = [
    await call("instances.get", { id: "twelve" }),
    await call("instances.list", undefined, "wrong"),
    await call("settings.get", undefined, token),
    await call("instances.kill", { id: 999 }),
    await call("workloads.delete", { name: WORKLOAD }),
    await request("GET", "/api/endpoints"),
    await request("GET", "/mcp"),
  ];
  expect(refused.map(({ status }) => status)).toEqual([400, 401, 403, 404, 409, 400, 405]);
  expect(refused[0].inputFaults).toMatch(/id must be integer/);
  expect((await call("instances.get", { id: own.id, colour: "red" })).data.warnings).toHaveLength(1);

  // A wrong reply would fail.
  const { schema, data } = await call("instances.list");
  for (const [change, fault] of [
    [{ state: "sleeping" }, /state must be equal to one of/],
    [{ dphTotal: "0.25" }, /dphTotal must be number/],
    [{ workload: undefined }, /required property 'workload'/],
    [{ password: "x" }, /must NOT have additional properties/],
  ]) {
    const instances = [{ ...data.instances[0], ...change }];
    expect(faultsOf(schema, { result: { data: { ...data, instances } } })).toMatch(fault);
  }
});
