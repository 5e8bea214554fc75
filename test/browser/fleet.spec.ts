import { expect, expectAccessible, expectTouchTargets, test } from "./support";
import { region, row, shownIds, stat } from "./support/locators";

test("shows health, spend and instances on the first screen @both", async ({ page, fleet, manager, isMobile }) => {
  const first = await fleet.run({ gpu_name: "RTX 5090", num_gpus: 2, dph_base: 0.8, trueRate: 90 });
  await fleet.run({ trueRate: 30 });
  const loading = await fleet.deploy();
  await page.goto("/");

  const { dphTotal } = await manager.api.instances.summary.query({});
  await expect(stat(page, "Running")).toContainText("2 of 3");
  await expect(stat(page, "Spend")).toContainText(`$${dphTotal.toFixed(2)} /h`);
  await expect(stat(page, "Rate")).toContainText("120 proofs/h");
  await expect(stat(page, "Cost per unit")).toContainText(`$${(dphTotal / 120).toFixed(4)}`);
  await expect(stat(page, "GPUs").getByRole("definition").first()).toHaveText("4");
  await expect(region(page, "Needs attention")).toContainText("Nothing needs your attention");
  await expect(row(page, first.id)).toContainText("2× RTX 5090");
  await expect(row(page, loading.id)).toContainText("of 30m");
  await expect(row(page, loading.id)).toBeInViewport({ ratio: 1 });
  await expectAccessible(page);
  if (isMobile) await expectTouchTargets(page);
});

test("keeps search, filters and order in the URL", async ({ page, fleet, isMobile }) => {
  const cheap = await fleet.run({ dph_base: 0.2 });
  const dear = await fleet.run({ dph_base: 0.9 });
  const other = await fleet.run({ gpu_name: "H100 SXM" });
  await fleet.deploy();
  await page.goto("/");

  await page.getByRole("searchbox").fill("  rtx_4090 ");
  await page.getByRole("button", { name: "Running 2" }).click();
  if (isMobile) {
    await page.getByRole("button", { name: "Filter and sort" }).click();
    await page.getByLabel("Sort by").selectOption("price");
  } else {
    await page.getByRole("button", { name: "$/hour" }).click();
  }
  await expect(page).toHaveURL(/q=.*rtx_4090.*state=running.*sort=price/);
  await page.reload();
  await expect.poll(() => shownIds(page)).toEqual([cheap.id, dear.id]);

  await page.goto(`/?q=C.${other.vastId}&state=nonsense&sort=nonsense`);
  await expect.poll(() => shownIds(page)).toEqual([other.id]);
  await page.getByRole("searchbox").fill("no such thing");
  await expect(page.getByText("No instance matches")).toBeVisible();
});

test("stops, starts and kills a selection after saying what is lost", async ({ page, fleet, sim }) => {
  const spared = await fleet.run();
  const chosen = [await fleet.run(), await fleet.run()];
  await page.goto("/");

  async function order(label: string, warning: string, state: string) {
    for (const { id } of chosen) await page.getByLabel(`Select #${id}`).check();
    await page.getByRole("group", { name: "Selected instances" }).getByRole("button", { name: label }).click();
    await expect(page.getByRole("dialog")).toContainText(warning);
    if (label === "Kill") await expectAccessible(page);
    await page.getByRole("button", { name: `${label} 2 instances` }).click();
    await expect(page.getByRole("dialog")).toBeHidden();
    for (const { id } of chosen) await expect(row(page, id)).toContainText(state);
  }
  await order("Stop", "Work in progress on 2 instances is lost", "Stopped");
  await order("Start", "if the cap allows", "Loading");
  await order("Kill", "The disk is erased", "Killed");

  await expect.poll(() => sim.rentals().map(({ id }) => id)).toEqual([spared.vastId]);
});

test("gives no order to a selected row that a filter hides @desktop", async ({ page, fleet }) => {
  const hidden = await fleet.run();
  const shown = await fleet.run({ gpu_name: "H100 SXM" });
  await page.goto("/");
  await page.getByLabel("Select all").check();
  await page.getByRole("searchbox").fill("h100");
  await page.getByRole("button", { name: "Kill", exact: true }).click();
  await page.getByRole("button", { name: `Kill instance #${shown.id}` }).click();

  await fleet.reaches(shown.id, "killed");
  expect((await fleet.view(hidden.id))?.state).toBe("running");
});

test("lets go of the list after a row's menu, and orders only what passes the filter @desktop", async ({
  page,
  fleet,
  manager,
}) => {
  const [started, startedByOther, doomed] = [await fleet.run(), await fleet.run(), await fleet.run()];
  for (const { id } of [started, startedByOther, doomed]) await manager.api.instances.stop.mutate({ id });
  await page.goto("/?state=stopped");
  await page.getByRole("button", { name: `Actions for #${started.id}` }).click();
  await page.getByRole("menuitem", { name: "Start", exact: true }).click();
  await page.getByRole("button", { name: `Start instance #${started.id}` }).dblclick();
  await page.mouse.move(0, 0);
  await expect(row(page, started.id)).toBeHidden();

  await page.getByLabel("Select all").check();
  await manager.api.instances.start.mutate({ id: startedByOther.id });
  await expect(row(page, startedByOther.id)).toContainText("Loading");
  await expect(page.getByText("1 selected")).toBeVisible();
  await page.getByRole("button", { name: "Kill", exact: true }).dblclick();
  await expect(page.getByRole("button", { name: `Kill instance #${doomed.id}` })).toBeVisible();
  await manager.api.instances.start.mutate({ id: doomed.id });
  await expect(page.getByRole("button", { name: `Kill instance #${doomed.id}` })).toBeDisabled();
  await page.mouse.click(5, 5);
  await expect(page.getByRole("dialog")).toBeHidden();
});

test("shows why an order was refused @desktop", async ({ page, fleet, manager, consoleErrors }) => {
  consoleErrors.allow(/412.*instances\.start/);
  const { id } = await fleet.run();
  await manager.api.instances.stop.mutate({ id });
  await expect.poll(async () => (await fleet.view(id))?.billedDph).toBeLessThan(0.1);
  await manager.api.settings.update.mutate({ maxDph: 0.1 });
  await page.goto("/");

  await page.getByRole("button", { name: `Actions for #${id}` }).click();
  await page.getByRole("menuitem", { name: "Start", exact: true }).click();
  await page.getByRole("button", { name: `Start instance #${id}` }).click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText(/cap|maxDph/);
  await expect(row(page, id)).toContainText("Stopped");
});

test("keeps rows still under the pointer @desktop", async ({ page, fleet, manager, sim }) => {
  const older = await fleet.run();
  const newer = await fleet.run();
  await page.goto("/");
  await row(page, newer.id).hover();
  const before = await row(page, newer.id).boundingBox();

  sim.faults.add({ operation: "destroy", reply: "hang", times: Infinity });
  sim.addRental();
  await manager.api.instances.kill.mutate({ id: newer.id });
  const added = await fleet.deploy();
  await expect(region(page, "Needs attention")).toContainText("+1 more");
  await expect(row(page, newer.id)).toContainText("Killed");
  await expect.poll(() => shownIds(page)).toEqual([newer.id, older.id, added.id]);
  expect(await row(page, newer.id).boundingBox()).toEqual(before);

  await page.mouse.move(0, 0);
  await expect.poll(async () => (await shownIds(page)).filter((id) => id !== newer.id)).toEqual([added.id, older.id]);
  sim.faults.clear();
});

test("renders only the rows in view, and reaches the last @both", async ({ page, manager, sim }) => {
  const rentals = Array.from({ length: 80 }, () => sim.addRental());
  await page.goto("/");
  await expect(region(page, "Needs attention")).toContainText("80 unmanaged rentals");
  for (const { id } of rentals) await manager.api.instances.adopt.mutate({ vastId: id });

  await expect(stat(page, "Running")).toContainText("80 of 80");
  expect((await shownIds(page)).length).toBeLessThan(40);
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  await expect(row(page, 1)).toBeInViewport({ ratio: 1 });
});

const withVastDown = test.extend({
  async sim({ sim }, use) {
    sim.faults.add({ reply: { status: 503, body: "" }, times: Infinity });
    await use(sim);
  },
});

withVastDown("walks a first run through its checklist", async ({ page, fleet, sim }) => {
  await page.goto("/");
  await expect(region(page, "Get started")).toContainText("says nothing of the key. Vast answered 503");
  sim.faults.clear();
  await expect(region(page, "Get started")).toContainText("2 of 5 done");
  await expect(page.getByText("No instances yet")).toBeVisible();
  await expectAccessible(page);

  const { worker } = await fleet.deploy();
  await expect(region(page, "Get started")).toContainText("4 of 5 done");
  await worker.register.mutate({});
  await expect(region(page, "Get started")).toBeHidden();
});
