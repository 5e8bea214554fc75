import { eq } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import { QUOTE_LIFE_MS } from "../../../../server/core/market/market";
import { runJobs } from "../../../../server/core/monitor/jobs";
import { scaler } from "../../../../server/features/autopilot/scaler/feature";
import { HOUR } from "../../../../server/lib/clock";
import { instances } from "../../../../server/store/schema";
import { WORKLOAD } from "../../../support/fleet";
import { startAutopilot } from "./support";

const setColumns = (fleet, id, values) => fleet.services.db.update(instances).set(values).where(eq(instances.id, id));

describe("the scaler in auto mode", () => {
  it("treats 59 queued tasks and no live worker as an emergency", async () => {
    const fleet = await startAutopilot({ settings: { graceSeconds: 20 } });
    const workers = await fleet.runMany(3);
    await fleet.configure({ mode: "auto", targetRate: 150, idleMinutes: 0 });
    await fleet.demand(59, 0);
    for (const { vastId } of workers) fleet.vast.exit(vastId);
    await fleet.pass(80);
    expect(await fleet.ids("running")).toEqual([]);

    await fleet.plan();
    expect(await fleet.conditions()).toContain("workers_dead");
    expect(await fleet.ids("requested")).toHaveLength(3);

    await fleet.finishBoots();
    await fleet.plan();
    expect(await fleet.conditions()).not.toContain("workers_dead");
    expect(await fleet.scaler()).toMatchObject({ capacity: 150, plan: { actions: [] } });
  });

  it("rents several at once for 200 jobs, and no more while they take 12 minutes to boot", async () => {
    const fleet = await startAutopilot();
    await fleet.run();
    await fleet.configure({ mode: "auto", targetRate: 250 });
    await fleet.demand(200);
    await fleet.plan();
    expect(await fleet.ids("requested")).toHaveLength(4);

    await fleet.pass(12 * 60, () => fleet.demand(200, 1).then(fleet.plan));
    await fleet.finishBoots();
    await fleet.plan();
    expect(await fleet.states()).toEqual(Array(5).fill("running"));
    const { events } = await fleet.api.query("scaler.decisions", { workload: WORKLOAD });
    expect(events[0]).toMatchObject({
      actor: "scaler",
      reason: expect.stringMatching(/200\/h of the 250\/h target.*Expect 50\/h/),
    });
  });

  it.each([9, 0])(
    "replaces a worker whose output has halved, with %i queued, and only then drains it",
    async (queued) => {
      const fleet = await startAutopilot();
      const [, slow] = await fleet.runMany(2);
      await fleet.configure({ mode: "auto", targetRate: 100 });
      await fleet.demand(queued, 2);
      await setColumns(fleet, slow.id, { degraded: true, measuredRate: 25 });
      await fleet.plan();
      await fleet.plan();
      expect(await fleet.states()).toEqual(["running", "running", "requested"]);

      await fleet.finishBoots();
      await fleet.plan();
      expect(await fleet.ids("draining")).toEqual([slow.id]);
    },
  );

  it("blames no worker for low output while there is too little work", async () => {
    const fleet = await startAutopilot();
    const [, waiting] = await fleet.runMany(2);
    await fleet.configure({ mode: "auto", targetRate: 100 });
    await fleet.demand(0, 1);
    await setColumns(fleet, waiting.id, { degraded: true, measuredRate: 0 });
    await fleet.plan();
    expect(await fleet.states()).toEqual(["running", "running"]);
  });

  it("does not let a suspect rate stand in for other workers", async () => {
    const fleet = await startAutopilot();
    await fleet.runMany(2);
    await fleet.run({ rate: 5000 });
    await fleet.configure({ mode: "auto", targetRate: 150 });
    await fleet.plan();
    expect(await fleet.scaler()).toMatchObject({ capacity: 150, runningWorkers: 3, bootingWorkers: 0 });
  });

  it("leaves no lasting surplus when a stopped worker returns after its replacement", async () => {
    const fleet = await startAutopilot();
    const [, away] = await fleet.runMany(2, { offer: { dph_total: 0.32 } });
    await fleet.configure({ mode: "auto", targetRate: 100 });
    await fleet.api.mutate("instances.stop", { id: away.id });
    await fleet.plan();
    await fleet.finishBoots();
    await fleet.api.mutate("instances.start", { id: away.id });
    await fleet.tick();
    await away.report("register", { bootId: "second" });
    await away.report("running");
    await fleet.plan();
    expect(await fleet.ids("running")).toHaveLength(2);
  });

  it("shrinks to the minimum only after the idle time, dearest first, sparing a pinned worker", async () => {
    const fleet = await startAutopilot();
    const workers = [];
    for (const dph_total of [0.3, 0.31, 0.32, 0.33]) workers.push(await fleet.run({ offer: { dph_total } }));
    await setColumns(fleet, workers[3].id, { pinned: true });
    await fleet.configure({ mode: "auto", targetRate: 200, minInstances: 2, idleMinutes: 5 });
    const idle = () => fleet.demand(0).then(fleet.plan);
    await fleet.pass(280, idle);
    expect(await fleet.ids("running")).toHaveLength(4);
    await fleet.pass(40, idle);
    expect(await fleet.ids("running")).toEqual([workers[0].id, workers[3].id]);
  });

  it("rents nothing for an idle workload", async () => {
    const fleet = await startAutopilot();
    await fleet.demand(0);
    await fleet.configure({ mode: "auto", targetRate: 200 });
    await fleet.plan();
    expect(await fleet.states()).toEqual([]);
  });

  it("does not count time without reports as idle time", async () => {
    const fleet = await startAutopilot();
    await fleet.runMany(2);
    await fleet.configure({ mode: "auto", targetRate: 100, idleMinutes: 6 });
    await fleet.demand(0);
    await fleet.pass(420, fleet.plan);
    expect((await fleet.scaler()).plan.obstacle).toMatch(/Demand is unknown/);
    await fleet.demand(0);
    await fleet.plan();
    expect(await fleet.states()).toEqual(["running", "running"]);
  });

  it.each([
    ["rents", 500],
    ["removes", 0],
  ])("%s nothing while Vast's list is unknown", async (_, targetRate) => {
    const fleet = await startAutopilot();
    await fleet.runMany(2);
    fleet.vast.faults.add({ operation: "list", times: Infinity, reply: "drop" });
    await fleet.pass(60);
    await fleet.configure({ mode: "auto", targetRate });
    await fleet.plan();
    expect(await fleet.states()).toEqual(["running", "running"]);
    expect((await fleet.scaler()).plan.obstacle).toMatch(/list of instances is unknown/);
  });

  it.each([
    ["the workload's", (fleet) => fleet.configure({ maxDph: 1 })],
    ["the account's", (fleet) => fleet.api.mutate("settings.update", { maxDph: 1 })],
  ])("stops at %s spending limit, and says so once", async (whose, limit) => {
    const fleet = await startAutopilot();
    await fleet.run();
    await limit(fleet);
    await fleet.configure({ mode: "auto", targetRate: 500 });
    await fleet.plan();
    await fleet.plan();
    expect(await fleet.states()).toHaveLength(3);
    const waits = (await fleet.events()).filter(({ action }) => action === "waiting");
    expect(waits.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(new RegExp(`^${whose} spend.* leaves`, "i")),
    ]);
  });

  it("moves on from a banned machine, and from an offer that was gone when rented", async () => {
    const fleet = await startAutopilot({ offers: 3 });
    const [banned, gone, good] = fleet.vast.offers();
    await fleet.run();
    await fleet.api.mutate("hosts.ban", { machineId: banned.machine_id });
    await fleet.configure({ mode: "auto", targetRate: 100 });
    await fleet.plan();
    fleet.vast.removeOffer(gone.id);
    await fleet.tick();
    await fleet.plan();
    expect(await fleet.instances("requested")).toMatchObject([{ machineId: good.machine_id }]);
  });

  it("records the target, capacity and queue", async () => {
    const fleet = await startAutopilot();
    await fleet.run();
    await fleet.configure({ targetRate: 80 });
    await fleet.demand(7);
    await fleet.pass(40, fleet.plan);
    const { points } = await fleet.api.query("scaler.history", { workload: WORKLOAD, hours: 1 });
    expect(points).toMatchObject(Array(2).fill({ target: 80, capacity: 50, booting: 0, queued: 7 }));
    expect(await fleet.states()).toEqual(["running"]);
  });

  it("plans at once on a change of configuration or demand, with no timer", async () => {
    const fleet = await startAutopilot();
    await fleet.run();
    await fleet.demand(0);
    const stopLeading = new AbortController();
    const feature = await scaler(fleet.services);
    const untimed = feature.jobs.map((job) => ({ ...job, everyMs: HOUR }));
    const jobs = runJobs(fleet.services.until(stopLeading.signal), untimed);
    await jobs.idle();
    await feature.stop();

    await fleet.configure({ mode: "auto", targetRate: 100 });
    await expect.poll(async () => (await fleet.scaler()).plan).toMatchObject({ actions: [] });
    await feature.stop();
    await fleet.demand(5);
    await expect.poll(fleet.states).toEqual(["running", "requested"]);
    stopLeading.abort();
    await jobs.idle();
    await feature.stop();
  });
});

describe("the scaler in suggest mode", () => {
  async function suggesting(policy) {
    const fleet = await startAutopilot();
    await fleet.runMany(2);
    await fleet.configure({ mode: "suggest", ...policy });
    await fleet.plan();
    return { fleet, suggestions: (await fleet.scaler()).suggestions };
  }

  it("waits for approval, keeps its suggestions meanwhile, and acts on each once", async () => {
    const { fleet, suggestions } = await suggesting({ targetRate: 200 });
    await fleet.plan();
    expect((await fleet.scaler()).suggestions).toEqual(suggestions);
    expect(await fleet.states()).toHaveLength(2);

    const approve = () => fleet.api.mutate("scaler.approve", { id: suggestions[0].id });
    const outcomes = await Promise.allSettled([approve(), approve()]);
    expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    await fleet.plan();
    expect(await fleet.states()).toHaveLength(3);
    expect((await fleet.scaler()).suggestions).toMatchObject([{ id: suggestions[1].id }]);
  });

  it("refuses an approved rental whose price has risen since it was suggested", async () => {
    const { fleet, suggestions } = await suggesting({ targetRate: 150 });
    const { offerId, machineId } = suggestions[0].action;
    fleet.vast.addOffer({ id: offerId, machine_id: machineId, dph_total: 0.4 });
    fleet.clock.advance(QUOTE_LIFE_MS);
    await fleet.tick();
    await expect(fleet.api.mutate("scaler.approve", { id: suggestions[0].id })).rejects.toThrow(/now costs \$0.400/);
    expect(await fleet.states()).toHaveLength(2);
  });

  it("suggests another machine after a rejection", async () => {
    const { fleet, suggestions } = await suggesting({ targetRate: 150 });
    await fleet.api.mutate("scaler.reject", { id: suggestions[0].id });
    await fleet.plan();
    const [next, ...more] = (await fleet.scaler()).suggestions;
    expect([next.action.kind, more]).toEqual(["rent", []]);
    expect(next.action.machineId).not.toBe(suggestions[0].action.machineId);
  });

  it.each([
    ["rental", 150, (fleet) => fleet.run(), /No further worker is needed/],
    ["drain", 50, (fleet) => fleet.api.mutate("instances.kill", { id: 1 }), /below the target/],
  ])("refuses an approved %s that the fleet has outgrown", async (_, targetRate, change, refusal) => {
    const { fleet, suggestions } = await suggesting({ targetRate });
    await change(fleet);
    await expect(fleet.api.mutate("scaler.approve", { id: suggestions[0].id })).rejects.toThrow(refusal);
  });
});

describe("scaler.configure", () => {
  it("names what is wrong, and keeps the old values", async () => {
    const fleet = await startAutopilot({ offers: 0 });
    await fleet.configure({ mode: " Suggest ", targetRate: 100 });
    await expect(fleet.configure({ targetRate: -1 })).rejects.toThrow(/targetRate/);
    await expect(fleet.configure({ target: 5 })).rejects.toThrow(/target/);
    await expect(fleet.configure({ minInstances: 3, maxInstances: 2 })).rejects.toThrow(/above Most instances/);
    await expect(fleet.configure({ workload: "nope" })).rejects.toMatchObject({ code: "NOT_FOUND" });
    expect(await fleet.scaler()).toMatchObject({ mode: "suggest", targetRate: 100, minInstances: 0 });
  });
});
