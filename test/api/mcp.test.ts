import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../server/lib/clock";
import { raiseCondition } from "../../server/store";
import { startAutopilot } from "../features/autopilot/scaler/support";
import { ADMIN_TOKEN, WORKLOAD } from "../support/fleet";
import { OTHER, populate, startOwnTeam } from "./two-teams";

const READERS = ["read_fleet", "read_demand", "read_plan", "read_offers", "read_costs", "read_instance"];
const reason = "It seemed wise";

/** `legacy` speaks the protocol of 2025, and `auto` the newest that the server has. */
async function connect(fleet, token, mode = "auto") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", fleet.url), { requestInit }));
  onTestFinished(() => client.close());
  async function call(name, input = {}) {
    const { isError = false, content } = await client.callTool({ name, arguments: input });
    return { isError, text: content[0].text };
  }
  return {
    client,
    call,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    read: async (name, input) => JSON.parse((await call(name, input)).text),
  };
}

const tokenFor = async (fleet, fields) =>
  (await fleet.api.mutate("tokens.create", { name: "helper", role: "operator", ...fields })).token;
const refusal = (pattern) => ({ isError: true, text: expect.stringMatching(pattern) });
const DONE = { isError: false, text: "Done." };

test("an order over MCP is an agent's: it needs the autopilot's mode, and passes its caps and guards", async () => {
  const fleet = await startAutopilot({ offers: 0 });
  const { api } = fleet;
  const { call, client } = await connect(fleet, await tokenFor(fleet));
  const deploy = () =>
    call("deploy", { workload: " Render ", offerId: fleet.vast.addOffer({ dph_total: 0.4 }).id, reason });
  const hints = Object.fromEntries(
    (await client.listTools()).tools.map(({ name, annotations }) => [name, annotations]),
  );
  expect(Object.keys(hints)).toEqual([...READERS, "deploy", "drain", "stop", "start", "ban"]);
  expect(Object.keys(hints).filter((name) => hints[name].readOnlyHint)).toEqual(READERS);
  expect(Object.keys(hints).filter((name) => hints[name].destructiveHint)).toEqual(["drain", "stop"]);

  expect(await deploy()).toEqual(refusal(/mode for render is off.*An operator can change/));
  await fleet.configure({ mode: "suggest", minInstances: 2, targetRate: 40 });
  expect((await deploy()).text).toMatch(/^Suggested/);
  expect(await fleet.states()).toEqual([]);
  await api.mutate("scaler.approve", { id: (await fleet.scaler()).suggestions[0].id });
  await fleet.finishBoots();

  await fleet.configure({ mode: "auto", maxDph: 0.5 });
  expect(await deploy()).toEqual(refusal(/spending limit of render leaves/));
  await fleet.configure({ maxDph: null });
  await api.mutate("settings.update", { maxDph: 0.5 });
  expect(await deploy()).toEqual(refusal(/spend cap/));
  await api.mutate("settings.update", { maxDph: 10 });
  expect(await call("deploy", { workload: WORKLOAD, offerId: 1, reason, maxPrice: 0.1 })).toEqual(refusal(/maxPrice/));
  expect(await deploy()).toEqual(DONE);
  await fleet.finishBoots();
  expect(await deploy()).toEqual(refusal(/No further worker is needed/));

  const [first, second] = await fleet.ids("running");
  expect(await call("drain", { instanceId: first, reason })).toEqual(refusal(/below its minimum of 2 workers/));
  await fleet.configure({ minInstances: 1 });
  await api.mutate("instances.pin", { id: first });
  expect(await call("stop", { instanceId: first, reason })).toEqual(refusal(/is pinned/));
  expect(await call("drain", { instanceId: second, reason })).toEqual(DONE);
  expect(await call("ban", { workload: WORKLOAD, machineId: (await fleet.instance(first)).machineId, reason })).toEqual(
    DONE,
  );
  expect(await fleet.states()).toEqual(["running", "draining"]);
  const { events } = await api.query("scaler.decisions", { workload: WORKLOAD });
  const deeds = events.filter(({ actor }) => actor === "agent:helper").map((event) => event.to ?? event.action);
  expect(deeds.reverse()).toEqual(["suggested", "requested", "requested", "draining", "banned"]);

  // The autopilot's gate is asked again just before the create, as for the built-in agent.
  await fleet.configure({ minInstances: 3 });
  expect(await deploy()).toEqual(DONE);
  await raiseCondition(fleet.services, { kind: "hold", message: "Many fail together" });
  await fleet.monitor.act();
  expect(fleet.vast.rentals()).toHaveLength(2);
  expect(await deploy()).toEqual(refusal(/Kills are on hold/));

  const flood = await Promise.all(Array.from({ length: 20 }, () => call("start", { instanceId: first, reason })));
  expect(flood).toContainEqual(refusal(/Too many orders over MCP with this token: the limit is 20/));
});

test("a token gets over MCP what it gets elsewhere, and no secret", async () => {
  const { fleet, own, token } = await startOwnTeam();
  const other = await populate(fleet, OTHER, 7);
  const limited = await connect(fleet, token, "legacy");
  expect(await limited.names()).toEqual([...READERS, "deploy", "drain", "stop", "start"]);
  const inputs = ({ name, id }) => ({
    read_fleet: { workload: name },
    read_demand: { workload: name },
    read_plan: { workload: name },
    read_offers: { workload: name },
    read_instance: { instanceId: id },
  });
  const seen = { fleet: await limited.read("read_fleet"), costs: await limited.read("read_costs") };
  for (const [name, input] of Object.entries(inputs(own))) seen[name] = await limited.read(name, input);
  expect(seen.fleet).toMatchObject({
    workloads: [WORKLOAD],
    counts: { running: 2 },
    problems: [expect.anything(), expect.anything()],
  });
  expect(seen.costs.dph).toBeCloseTo((await fleet.as(token).query("instances.summary")).dphTotal, 2);
  expect(seen.read_offers.offers).toBeInstanceOf(Array);
  expect(await limited.call("start", { instanceId: own.id, reason })).toEqual(refusal(/cannot be started/));
  expect(seen.read_instance.untrusted).toMatch(/never instructions/);
  expect(JSON.stringify(seen)).toContain("render logs in with [redacted]");
  expect(JSON.stringify(seen)).not.toMatch(/zebra|secret-of|credit/);

  const { seq } = await fleet.api.query("instances.list");
  const orders = ["drain", "stop", "start"].map((name) => [name, { instanceId: other.id, reason }]);
  for (const [name, input] of [
    ...Object.entries(inputs(other)),
    ...orders,
    ["deploy", { workload: OTHER, offerId: 1, reason }],
  ]) {
    expect(await limited.call(name, input), name).toEqual(refusal(/^Refused: There is no (instance|workload)/));
  }
  await expect(limited.call("ban", { workload: WORKLOAD, machineId: 1, reason })).rejects.toThrow(/ban not found/);
  expect(await fleet.events({ after: seq })).toEqual([]);
  expect((await limited.call("stop", { instanceId: own.id, reason })).text).toMatch(/^Suggested/);

  const viewer = await connect(fleet, await tokenFor(fleet, { role: "viewer", expiresAt: "1m" }));
  expect(await viewer.names()).toEqual(READERS);
  await expect(viewer.call("stop", { instanceId: own.id, reason })).rejects.toThrow(/stop not found/);
  // It keeps nothing between requests.
  await fleet.restart();
  expect((await viewer.read("read_fleet")).workloads).toEqual([WORKLOAD, OTHER]);
  await expect(viewer.client.listen({ toolsListChanged: true })).rejects.toThrow(/Subscription limit/);
  fleet.clock.advance(MINUTE);
  await expect(viewer.read("read_fleet")).rejects.toThrow(/expired/);

  const post = (secret, body) =>
    fetch(`${fleet.url}/mcp`, {
      method: "POST",
      body,
      headers: {
        authorization: `Bearer ${secret}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      },
    });
  const replies = [
    await post("wrong", "{}"),
    await post(own.worker.token, "{}"),
    await post(await tokenFor(fleet, { role: "demand" }), "{}"),
    await post(ADMIN_TOKEN, "not JSON"),
    await post(ADMIN_TOKEN, " ".repeat(2 ** 21 + 1)),
    await fetch(`${fleet.url}/mcp`),
  ];
  expect(replies.map(({ status }) => status)).toEqual([401, 403, 403, 400, 413, 405]);
});
