import { describe, expect, it } from "vitest";
import { drain } from "../../../../server/core/fleet/drain";
import { orderKill } from "../../../../server/core/fleet/kill";
import { stop } from "../../../../server/core/fleet/stop";
import { startAutopilot } from "./support";

const AGENT = { kind: "agent" };

async function fleetOf(count, policy) {
  const fleet = await startAutopilot({ offers: 0 });
  const workers = await fleet.runMany(count);
  await fleet.configure({ mode: "auto", ...policy });
  return { fleet, workers };
}

describe.each([
  ["stop", stop],
  ["drain", drain],
  ["kill", orderKill],
])("the guard on an automatic %s", (_, remove) => {
  it("lets only the surplus go, even when all are ordered at once", async () => {
    const { fleet, workers } = await fleetOf(5, { targetRate: 150 });
    await fleet.demand(59);
    const outcomes = await Promise.allSettled(workers.map(({ id }) => remove(fleet.services, AGENT, id)));
    expect(await fleet.ids("running")).toHaveLength(3);
    expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
      Array(3).fill(expect.stringMatching(/100\/h, below the target of 150\/h, with 59 tasks queued/)),
    );
  });
});

describe("the guard", () => {
  it("does not take a booting worker for a running one", async () => {
    const { fleet, workers } = await fleetOf(1, { targetRate: 50 });
    await fleet.rent();
    await expect(stop(fleet.services, AGENT, workers[0].id)).rejects.toThrow(/below the target/);
  });

  it("keeps the booting workers that queued work is waiting for", async () => {
    const { fleet } = await fleetOf(0, { targetRate: 50 });
    const { id } = await fleet.rent();
    await fleet.demand(59);
    await expect(orderKill(fleet.services, AGENT, id)).rejects.toThrow(/below the target/);
  });

  it("allows nothing with work queued and no target", async () => {
    const { fleet, workers } = await fleetOf(2, {});
    await fleet.demand(59);
    await expect(stop(fleet.services, AGENT, workers[0].id)).rejects.toThrow(/No target is set/);
  });

  it("allows nothing once demand is stale, not even a surplus", async () => {
    const { fleet, workers } = await fleetOf(2, { targetRate: 50, idleMinutes: 0 });
    await fleet.demand(0);
    await fleet.pass(320);
    await expect(stop(fleet.services, AGENT, workers[0].id)).rejects.toThrow(/Demand is unknown/);
  });

  it("allows nothing while the inventory is unknown", async () => {
    const { fleet, workers } = await fleetOf(2, { targetRate: 50 });
    fleet.vast.faults.add({ operation: "list", times: Infinity, reply: "drop" });
    await fleet.pass(60);
    await expect(stop(fleet.services, AGENT, workers[0].id)).rejects.toThrow(/list of instances is unknown/);
  });

  it("does not bind an operator", async () => {
    const { fleet, workers } = await fleetOf(1, { targetRate: 50 });
    await fleet.demand(59);
    await fleet.api.mutate("instances.kill", { id: workers[0].id });
    expect(await fleet.states()).toEqual(["killed"]);
  });
});
