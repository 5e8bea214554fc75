import { expect, test } from "vitest";
import { SECRET, startAlertingFleet } from "../../features/alerts/support";
import { startFleet, WORKLOAD } from "../../support/fleet";

const EVERY_FIELD = {
  filter: "dph<1",
  env: { KEY: "a-secret-value", MODE: "fast" },
  plainEnv: ["MODE"],
  commands: { benchmark: "echo 60", run: "render" },
  ports: [8080],
  registry: { username: "ada", password: "registry-pa55word" },
  statusUrl: "http://127.0.0.1:9821/status",
  health: { port: 8080, path: "health" },
  limits: { maxHours: 5 },
  deadlines: { loading: 100 },
  ...{ minRate: 10, maxCostPerUnit: 0.5, budget: 100, selfStopMinutes: 30 },
};
const listed = async ({ api }) => (await api.query("workloads.list")).workloads[0];

async function expectNoChange(fleet, read, save) {
  const [before, events] = [await read(), await fleet.events()];
  expect(await fleet.api.mutate(save, before), save).not.toHaveProperty("warnings");
  expect(await read(), save).toEqual(before);
  expect(await fleet.events(), save).toEqual(events);
}

test("what a query returns can be sent back, and then changes nothing and logs nothing", async () => {
  const fleet = await startAlertingFleet();
  const { api } = fleet;
  const workload = WORKLOAD;
  await expectNoChange(fleet, () => listed(fleet), "workloads.save");
  await api.mutate("workloads.save", { name: workload, image: "example/render:2", ...EVERY_FIELD });
  await expectNoChange(fleet, () => listed(fleet), "workloads.save");
  expect(fleet.vast.rental((await fleet.rent()).vastId).env.KEY).toBe("a-secret-value");

  await fleet.listen("webhook", { secret: SECRET, muted: ["hold"] });
  await expectNoChange(fleet, async () => (await fleet.channels())[0], "alerts.update");
  await expectNoChange(fleet, () => api.query("settings.get"), "settings.update");
  await expectNoChange(fleet, () => api.query("agent.status"), "agent.configure");
  await api.mutate("scaler.configure", { workload, mode: "suggest", targetRate: 100 });
  await expectNoChange(fleet, () => api.query("scaler.get", { workload }), "scaler.configure");

  const demand = () => api.query("demand.get", { workload });
  await expectNoChange(fleet, demand, "demand.configure");
  await api.mutate("demand.report", { workload, queued: 3, running: 1 });
  await expectNoChange(fleet, demand, "demand.configure");
  const curio = { curioUrl: "postgres://ada:word@127.0.0.1:1/curio", taskNames: ["PoRep"], staleSeconds: 60 };
  await api.mutate("demand.configure", { workload, source: "curio", ...curio });
  await expectNoChange(fleet, demand, "demand.configure");
});

test("a limit set to what it inherits logs nothing, and still overrules the workload's from then on", async () => {
  const fleet = await startFleet();
  const { id } = await fleet.rent();
  await expectNoChange(fleet, async () => ({ id, limits: (await fleet.instance(id)).limits }), "instances.setLimits");
  await fleet.api.mutate("workloads.save", { ...(await listed(fleet)), limits: { maxHours: 2 } });
  expect((await fleet.instance(id)).limits.maxHours).toBeNull();
});

test("a save that has not seen the latest version is refused, and loses nothing", async () => {
  const fleet = await startAlertingFleet();
  const save = (fields) => fleet.api.mutate("workloads.save", fields);
  const seen = await listed(fleet);
  await save({ ...seen, env: { ADAS: "one" }, ifVersion: seen.version });
  await expect(save({ ...seen, env: { BOBS: "two" }, ifVersion: seen.version })).rejects.toMatchObject({
    code: "CONFLICT",
    message: "Someone changed the workload render meanwhile, so nothing was saved.",
  });
  await expect(save(seen)).rejects.toMatchObject({ code: "CONFLICT" });
  await expect(save({ ...seen, ifVersion: 0 })).rejects.toThrow("Someone created");
  await expect(save({ ...seen, name: "gone", ifVersion: 1 })).rejects.toThrow("Someone deleted");
  expect((await listed(fleet)).env).toEqual({ ADAS: null });

  const { id } = await fleet.listen();
  const update = (fields) => fleet.api.mutate("alerts.update", { id, ...fields });
  await update({ muted: ["hold"], ifVersion: 1 });
  await expect(update({ muted: ["low_credit"], ifVersion: 1 })).rejects.toMatchObject({ code: "CONFLICT" });
  await expect(update({ kind: "slack" })).rejects.toThrow("kind: cannot be changed");
  expect(await fleet.channels()).toMatchObject([{ kind: "webhook", muted: ["hold"], version: 2 }]);
});

test("a field that only a query has is refused by itself", async () => {
  const { api } = await startFleet();
  await expect(api.mutate("scaler.configure", { workload: WORKLOAD, mode: "auto", dph: 2 })).rejects.toThrow(
    "dph: there is no",
  );
});

test("a change is logged in the page's words", async () => {
  const fleet = await startFleet();
  await fleet.api.mutate("settings.update", { maxDph: 2, dailyBudget: 20, retentionDays: 1, reapUnregistered: true });
  expect((await fleet.events()).at(-1)).toMatchObject({
    changed: ["maxDph", "reapUnregistered", "retentionDays", "dailyBudget"],
    reason:
      "Spend cap: $1000/h → $2/h, Destroy unregistered rentals: off → on, Keep history for: 30 days → 1 day, Daily budget: none → $20",
  });
});
