import { expect, test, WORKLOAD } from "./support";
import { button, expectUsable } from "./support/pages";

// The preset's images report to the legacy listener.
test.use({ managerEnv: { LEGACY_LISTEN: "127.0.0.1:0" } });

test("makes a workload from a preset, and keeps its secrets through a later edit", async ({
  page,
  manager,
  sim,
  fleet,
}) => {
  await page.goto("/workloads");
  await page.getByRole("link", { name: "CuZK prover" }).click();
  await page.getByLabel("Open ports").fill("8080, 99999");
  await button(page, "Create").click();
  const image = page.getByLabel("Image", { exact: true });
  await expect(image).toBeFocused();
  await expect(page.getByText("Must be a port from 1 to 65535")).toBeVisible();

  await image.fill("ghcr.io/example/cuzk:1");
  await page.getByLabel("Open ports").fill("8080 9000/UDP");
  await page.getByLabel("Launch").selectOption("args");
  await page.getByLabel("Loading (min)").fill("2,5");
  await page.getByLabel("Username").fill("robot");
  await page.getByLabel("Budget").fill("$1,200.50");
  await page.getByLabel("HTTP port").fill("8000");
  await page.getByLabel("Path", { exact: true }).fill("health");
  await page.getByLabel("Password or token").fill("registry-secret");
  await button(page, "Add variable").click();
  const variable = page.getByRole("group", { name: "Variable 1" });
  await variable.getByLabel("Name", { exact: true }).fill("TUNNEL_KEY");
  await variable.getByLabel("Value").fill("tunnel-secret\nsecond line");
  await expectUsable(page);
  await button(page, "Create").click();

  await expect(page.getByRole("heading", { name: "cuzk", exact: true })).toBeVisible();
  expect((await manager.api.workloads.list.query()).workloads).toMatchObject([
    { budget: 1200.5, limits: { maxHours: null, idleMinutes: 60 }, health: { port: 8000, path: "/health" } },
  ]);
  await expect(variable.getByLabel("Value")).toHaveValue("");
  await page.getByLabel("Disk (GB)").fill("300");
  await button(page, "Save").click();
  await expect(button(page, "Save")).toBeHidden();

  const { workloads } = await manager.api.workloads.list.query();
  expect(workloads).toMatchObject([
    {
      diskGb: 300,
      launch: "args",
      maxCostPerUnit: 0.008,
      ports: ["8080/tcp", "9000/udp"],
      deadlines: { loading: 150 },
      registry: { username: "robot" },
    },
  ]);
  const { id } = await manager.api.deploy.create.mutate({ offerId: sim.addOffer().id, workload: "cuzk" });
  expect(sim.rental((await fleet.rented(id)).vastId)?.env.TUNNEL_KEY).toBe("tunnel-secret\nsecond line");

  await button(page, "Delete").click();
  await expect(button(page, "Delete workload")).toBeDisabled();
  await manager.api.instances.kill.mutate({ id });
  await button(page, "Delete workload").click();
  await expect(page.getByText("No workload yet")).toBeVisible();
});

test("resumes a paused workload", async ({ page, fleet, manager }) => {
  for (let failures = 0; failures < 3; failures++) {
    const { worker } = await fleet.deploy();
    await worker.register.mutate({});
    await worker.paramsDone.mutate({});
    await worker.benchDone.mutate({ rate: 1 });
  }
  await page.goto("/workloads");
  await expect(button(page, "Resume prover")).toBeVisible();
  await expectUsable(page);
  await button(page, "Resume prover").click();
  await expect(button(page, "Resume prover")).toBeHidden();
  expect((await manager.api.workloads.list.query()).workloads).toMatchObject([{ pausedAt: null }]);
});

test("shows an enrolment token once, and overwrites no workload by name @desktop", async ({ page, manager }) => {
  await manager.api.workloads.save.mutate(WORKLOAD);
  await page.goto("/workloads?name=prover");
  await button(page, "Create token").dblclick();
  await expect(page.getByRole("figure", { name: "VAST_MANAGER_URL" })).toContainText(manager.url);
  await button(page, "Done").click();
  await button(page, "Revoke").click();
  await button(page, "Revoke token").click();
  await expect(page.getByText("There is no enrolment token")).toBeVisible();

  await page.goto("/workloads?new=blank");
  await page.getByLabel("Name", { exact: true }).fill("Prover");
  await page.getByLabel("Image", { exact: true }).fill("example/other:1");
  await button(page, "Create").click();
  await expect(page.getByText("A workload with this name exists")).toBeVisible();

  const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await page.getByRole("link", { name: "All", exact: true }).click();
  await asked;
  await expect(page.getByLabel("Name", { exact: true })).toHaveValue("Prover");
});

test("keeps edits through Back, the palette and another person's save @desktop", async ({
  page,
  manager,
  sim,
  fleet,
  consoleErrors,
}) => {
  consoleErrors.allow(/409/);
  const save = (env: Record<string, string | null>) => manager.api.workloads.save.mutate({ ...WORKLOAD, env });
  await save({ OLD: "kept" });
  await page.goto("/workloads");
  await page.getByRole("link", { name: "Edit" }).click();
  await page.getByRole("group", { name: "Variable 1" }).getByLabel("Value").press("Enter");
  await button(page, "Add variable").click();
  const mine = page.getByRole("group", { name: /Variable/ }).last();
  await mine.getByLabel("Name", { exact: true }).fill("MINE");
  await mine.getByLabel("Value").fill("typed here");

  const declined = () => page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await Promise.all([declined(), page.evaluate(() => history.back())]);
  await expect(page).toHaveURL(/name=prover/);
  await page.keyboard.press("Control+k");
  await Promise.all([declined(), page.getByRole("option", { name: "Settings" }).click()]);

  // The other save lands while this one is on its way.
  await page.route("**/workloads.save", (route) => save({ OLD: null, THEIRS: "added" }).then(() => route.continue()), {
    times: 1,
  });
  await button(page, "Save").click();
  await expect(page.getByText("Someone changed the workload prover meanwhile")).toBeVisible();
  await expect(page.getByRole("group", { name: /Variable/ })).toHaveCount(3);
  await button(page, "Save").click();
  await expect(button(page, "Save")).toBeHidden();
  const { id } = await manager.api.deploy.create.mutate({ offerId: sim.addOffer().id, workload: "prover" });
  expect(sim.rental((await fleet.rented(id)).vastId)?.env).toMatchObject({
    OLD: "kept",
    THEIRS: "added",
    MINE: "typed here",
  });
});

test("lists a worker's address until it drains", async ({ page, fleet, manager, sim }) => {
  await manager.api.workloads.save.mutate({ ...WORKLOAD, ports: [8000] });
  const { id, vastId } = await fleet.run();
  sim.patch(vastId, { public_ipaddr: "203.0.113.7", ports: { "8000/tcp": [{ HostPort: "41000" }] } });
  await page.goto(`/workloads?name=${WORKLOAD.name}&tab=endpoints`);
  const list = page.getByRole("region", { name: "Endpoints" });
  await expect(list).toContainText("203.0.113.7:41000");
  await expect(page.getByRole("figure", { name: "traefik.yml" })).toContainText("workload=prover&port=8000");
  await expectUsable(page);

  await manager.api.instances.drain.mutate({ id });
  await expect(list).toContainText("It is draining");
  await expect(list).not.toContainText("203.0.113.7");
});
