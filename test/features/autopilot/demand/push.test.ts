import { describe, expect, it } from "vitest";
import { WORKLOAD as workload } from "../../../support/fleet";
import { startAutopilot } from "../scaler/support";

const read = (fleet) => fleet.api.query("demand.get", { workload });

describe("pushed demand", () => {
  it("tells apart idle, busy, queued, and queued with every worker dead", async () => {
    const fleet = await startAutopilot({ offers: 0 });
    expect(await read(fleet)).toMatchObject({ status: "none", queued: null, stale: true, workersDead: false });
    await fleet.demand(59, 0);
    expect(await read(fleet)).toMatchObject({
      status: "workers_dead",
      active: false,
      demandQueued: true,
      workersDead: true,
      stale: false,
    });
    await fleet.run();
    expect(await read(fleet)).toMatchObject({ status: "queued", queued: 59, workersDead: false });
    await fleet.demand(0, 1);
    expect(await read(fleet)).toMatchObject({ status: "busy", active: true, demandQueued: false });
    await fleet.demand(0, 0);
    expect(await read(fleet)).toMatchObject({ status: "idle", active: false });
  });

  it("turns unknown, not zero, when reports stop, and logs each change once", async () => {
    const fleet = await startAutopilot({ offers: 0 });
    for (const queued of [4, 5]) await fleet.demand(queued).then(fleet.plan);
    await fleet.pass(360, fleet.plan);
    expect(await read(fleet)).toMatchObject({ status: "unknown", stale: true, queued: 5 });
    expect((await fleet.events()).filter(({ type }) => type === "demand").map(({ action }) => action)).toEqual([
      "work",
      "unknown",
    ]);
  });

  it("takes a token that can do nothing else", async () => {
    const fleet = await startAutopilot({ offers: 0 });
    const tokenOf = async (role) => fleet.as((await fleet.api.mutate("tokens.create", { name: role, role })).token);
    const [reporter, viewer] = [await tokenOf("demand"), await tokenOf("viewer")];
    await reporter.mutate("demand.report", { workload: " RENDER ", queued: 3, running: 1 });
    expect(await read(fleet)).toMatchObject({ queued: 3, running: 1 });

    for (const call of [
      () => reporter.query("instances.list"),
      () => reporter.mutate("scaler.configure", { workload, mode: "auto" }),
      () => reporter.mutate("demand.configure", { workload, source: "none" }),
      () => viewer.mutate("demand.report", { workload, queued: 0, running: 0 }),
      () => viewer.mutate("scaler.approve", { id: 1 }),
      () => viewer.mutate("agent.send", { text: "hello" }),
    ]) {
      await expect(call()).rejects.toMatchObject({ code: "FORBIDDEN" });
    }
  });

  it("refuses a bad report, and keeps the last good one", async () => {
    const fleet = await startAutopilot({ offers: 0 });
    await fleet.demand(8);
    for (const bad of [{ queued: -1 }, { queued: null }, { queued: undefined }, { queued: 1e12 }]) {
      await expect(fleet.api.mutate("demand.report", { workload, running: 0, ...bad })).rejects.toThrow(/queued/);
    }
    await expect(fleet.api.mutate("demand.report", { workload: "nope", queued: 0, running: 0 })).rejects.toThrow(
      /no workload/,
    );
    expect((await read(fleet)).queued).toBe(8);
  });
});
