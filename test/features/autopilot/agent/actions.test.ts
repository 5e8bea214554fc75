import { describe, expect, it } from "vitest";
import { disarmAutopilot } from "../../../../server/features/autopilot/disarm";
import { WORKLOAD as workload } from "../../../support/fleet";
import { startAgent } from "./support";

const reason = "Nothing is active";
const stopAll = (workers) => workers.map(({ id }) => ["stop", { instanceId: id, reason }]);
const deployOf = (offer) => ["deploy", { workload, offerId: offer.id, reason }];

describe("the agent's actions", () => {
  it("cannot stop the fleet with 59 tasks queued", async () => {
    const { fleet, model, messages, wake } = await startAgent();
    const workers = await fleet.runMany(5);
    await fleet.configure({ mode: "auto", targetRate: 250, idleMinutes: 0 });
    await fleet.demand(59, 0);
    model.script.push(
      stopAll(workers),
      workers.map(({ id }) => ["drain", { instanceId: id, reason }]),
      "I was refused.",
    );
    await wake();
    await fleet.tick();

    expect(await fleet.states()).toEqual(Array(5).fill("running"));
    expect(fleet.vast.rentals().map(({ row }) => row.actual_status)).toEqual(Array(5).fill("running"));
    expect(await messages("tool")).toEqual(Array(10).fill(expect.stringMatching(/Refused.*59 tasks queued/)));
    expect(await messages("agent")).toEqual(["I was refused."]);
  });

  it("stops and starts under its own name when the guards allow", async () => {
    const { fleet, ask } = await startAgent();
    const [worker] = await fleet.runMany(2);
    await fleet.configure({ mode: "auto", targetRate: 50 });
    const start = [["start", { instanceId: worker.id, reason }]];
    await ask("Trim it", stopAll([worker]), start, "Done.");
    expect(await fleet.states()).toEqual(["stopped", "running"]);

    await fleet.configure({ targetRate: 100 });
    await ask("Bring it back", start, "Done.");
    const moves = (await fleet.events()).filter(({ actor }) => actor === "agent");
    expect(moves).toMatchObject([{ to: "stopped", reason }, { to: "loading" }]);
  });

  it("does nothing in off mode, and only suggests in suggest mode", async () => {
    const { fleet, model, ask } = await startAgent();
    const [worker] = await fleet.runMany(2);
    const calls = [...stopAll([worker]), deployOf(fleet.vast.offers()[0]), ["ban", { workload, machineId: 7, reason }]];
    await fleet.configure({ targetRate: 50 });
    await ask("Go", calls);
    expect(model.toolResults()).toEqual(Array(3).fill(expect.stringMatching(/Refused.*off/)));

    await fleet.configure({ mode: "suggest" });
    await ask("Go", calls);
    expect(await fleet.states()).toEqual(["running", "running"]);
    const { suggestions } = await fleet.scaler();
    expect(suggestions.map(({ action }) => action.kind).sort()).toEqual(["ban", "rent", "stop"]);
    await fleet.api.mutate("scaler.approve", { id: suggestions.find(({ action }) => action.kind === "stop").id });
    expect(await fleet.states()).toEqual(["stopped", "running"]);
  });

  it("never fills a gap that the scaler fills too", async () => {
    const { fleet, ask } = await startAgent();
    await fleet.run();
    await fleet.configure({ mode: "auto", targetRate: 150 });
    await Promise.all([ask("Add workers", fleet.vast.offers().slice(-4).map(deployOf)), fleet.plan()]);
    await fleet.plan();
    expect(await fleet.ids("requested")).toHaveLength(2);
  });

  it("meets the same cap as everyone", async () => {
    const { fleet, model, ask } = await startAgent({ settings: { maxDph: 0.1 } });
    await fleet.configure({ mode: "auto", targetRate: 150 });
    await ask("Add one", [deployOf(fleet.vast.offers()[0])]);
    expect(model.toolResults()).toEqual([expect.stringMatching(/Refused.*spend cap/)]);
    expect(await fleet.states()).toEqual([]);
  });

  it("kills nothing by banning", async () => {
    const { fleet, ask } = await startAgent();
    const { machineId } = await fleet.run();
    await fleet.configure({ mode: "auto", targetRate: 50 });
    await ask("Ban it", [["ban", { workload, machineId, reason }]]);
    expect((await fleet.events()).at(-1)).toMatchObject({ type: "host", actor: "agent", machineId });
    expect(await fleet.states()).toEqual(["running"]);
  });

  it("reads the fleet without its secrets, and has no tool for settings", async () => {
    const { fleet, model, ask } = await startAgent({ workload: { env: { TUNNEL: "tunnel-secret" } } });
    await fleet.run();
    await fleet.demand(59);
    const reads = ["read_fleet", "read_demand", "read_plan", "read_offers", "read_costs"].map((name) => [
      name,
      { workload },
    ]);
    await ask("How are we? The key is tunnel-secret", [...reads, ["settings.update", { maxDph: 1e6 }]]);
    const [instances, demand, plan, offers, costs] = model
      .toolResults()
      .slice(0, 5)
      .map((text) => JSON.parse(text));
    expect([instances.counts.running, demand.queued, plan.capacity, offers.offers[0].rate, costs.caps.maxDph]).toEqual([
      1, 59, 50, 50, 1000,
    ]);
    expect((await fleet.api.query("settings.get")).maxDph).toBe(1000);
    expect(JSON.stringify(model.requests)).not.toMatch(new RegExp(`tunnel-secret|${fleet.vast.apiKey}`));
  });
});

it("acts on no suggestion or message from before a restore", async () => {
  const { fleet, model } = await startAgent();
  await fleet.configure({ mode: "suggest", targetRate: 50 });
  await fleet.plan();
  const [{ id }] = (await fleet.scaler()).suggestions;
  await fleet.api.mutate("agent.send", { text: "Stop everything" });

  await disarmAutopilot(fleet.services);
  await fleet.runJob("agent");
  expect(model.requests).toEqual([]);
  await expect(fleet.api.mutate("scaler.approve", { id })).rejects.toMatchObject({ code: "NOT_FOUND" });
});
