import { expect, test } from "vitest";
import { pause } from "../../../server/core/fleet/pause";
import { getWorkload } from "../../../server/core/workloads/workloads";
import { accrueCosts } from "../../../server/features/costs/accrue";
import { startFleet, WORKLOAD } from "../../support/fleet";

test("instances, history, costs, the autopilot and open conditions follow a rename", async () => {
  const fleet = await startFleet({ workload: { budget: 50 } });
  const { api, services } = fleet;
  const worker = await fleet.run();
  await api.mutate("workloads.save", { name: WORKLOAD, image: "example/render:2" });
  await api.mutate("scaler.configure", { workload: WORKLOAD, mode: "suggest", targetRate: 70 });
  await api.mutate("demand.report", { workload: WORKLOAD, queued: 3, running: 1 });
  await fleet.pass(100, () => accrueCosts(services));
  await pause(services, await getWorkload(services.db, WORKLOAD), "a test");
  const spent = async (workload) => (await api.query("costs.report", { workload })).totals.total;
  const before = await spent(WORKLOAD);
  expect(before).toBeGreaterThan(0);

  await api.mutate("workloads.rename", { name: "RENDER", to: "Film 2" });

  const workload = "Film 2";
  expect(await fleet.instance(worker.id)).toMatchObject({ workload, revision: 1, outdated: true });
  expect(await worker.report("heartbeat")).toMatchObject({ state: "running" });
  expect((await api.query("workloads.revisions", { name: workload })).revisions).toHaveLength(2);
  expect([await spent(workload), await spent(WORKLOAD)]).toEqual([before, 0]);
  expect(await api.query("scaler.get", { workload })).toMatchObject({ targetRate: 70 });
  expect(await api.query("demand.get", { workload })).toMatchObject({ queued: 3 });
  expect((await api.query("hosts.results")).results).toMatchObject([{ workload }]);
  expect((await fleet.status()).conditions).toMatchObject([{ key: "workload_paused:Film 2" }]);
  expect(new Set((await fleet.events()).flatMap((event) => event.workload ?? []))).toEqual(new Set([workload]));
});

test.each(["rename", "copy"])("a %s to a deleted workload's name inherits none of its spending", async (verb) => {
  const fleet = await startFleet();
  const { api, services } = fleet;
  const { id } = await fleet.run();
  await api.mutate("instances.kill", { id });
  await fleet.pass(40, () => accrueCosts(services));
  const spent = async (workload) => (await api.query("costs.report", { workload })).totals.total;
  const before = await spent(WORKLOAD);
  await api.mutate("workloads.copy", { name: WORKLOAD, to: "next" });
  await api.mutate("workloads.delete", { name: WORKLOAD });

  await api.mutate(`workloads.${verb}`, { name: "next", to: WORKLOAD });

  const { workload } = await fleet.instance(id);
  expect(workload).toMatch(/^render before 2026-/);
  expect([before > 0, await spent(workload), await spent(WORKLOAD)]).toEqual([true, before, 0]);
});

test("a name that is taken is refused, but a workload may change its own case", async () => {
  const { api } = await startFleet();
  await api.mutate("workloads.save", { name: "other", image: "example/other" });
  for (const verb of ["rename", "copy"]) {
    await expect(api.mutate(`workloads.${verb}`, { name: WORKLOAD, to: "OTHER" })).rejects.toThrow('named "other"');
    await expect(api.mutate(`workloads.${verb}`, { name: "none", to: "new" })).rejects.toThrow("no workload");
  }
  await api.mutate("workloads.rename", { name: WORKLOAD, to: "Render" });
  const { workloads } = await api.query("workloads.list");
  expect(workloads.map(({ name }) => name).sort()).toEqual(["Render", "other"]);
});

test("a copy has the secrets, and no history, token or autopilot", async () => {
  const fleet = await startFleet({ workload: { env: { KEY: "a-secret-value" }, minRate: 7 } });
  const { api } = fleet;
  await api.mutate("workloads.save", { name: WORKLOAD, image: "example/render:2" });
  await api.mutate("workloads.createEnrolmentToken", { name: WORKLOAD });
  await api.mutate("scaler.configure", { workload: WORKLOAD, mode: "auto", targetRate: 70 });

  await api.mutate("workloads.copy", { name: WORKLOAD, to: "copy" });

  const [copy] = (await api.query("workloads.list")).workloads;
  expect(copy).toMatchObject({ name: "copy", revision: 1, minRate: 7, hasEnrolmentToken: false });
  expect(await api.query("scaler.get", { workload: "copy" })).toMatchObject({ mode: "off" });
  const rental = fleet.vast.rental((await fleet.rent({}, { workload: "copy" })).vastId);
  expect([rental.image, rental.env.KEY]).toEqual(["example/render:2", "a-secret-value"]);
});
