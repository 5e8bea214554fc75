import { expect, expectAccessible, expectTouchTargets, test, WORKLOAD } from "./support";
import { region, row } from "./support/locators";
import { button, expectUsable } from "./support/pages";

test("tells an instance's story, and keeps it after death", async ({ page, fleet, sim, isMobile }) => {
  const { id, vastId } = await fleet.run({ gpu_name: "RTX 5090" });
  await page.goto("/?q=5090");
  await row(page, id).click();
  await expect(page).toHaveTitle(`Instance #${id} · vast-manager`);
  await expect(region(page, "Rental")).toContainText(String(vastId));
  await expect(region(page, "Hardware")).toContainText("AMD EPYC 7543");
  await expect(region(page, "Network")).toContainText("ssh -p");
  const steps = region(page, "Timeline").getByRole("listitem");
  await expect(steps).toHaveText([
    /^Running.*so far.*worker$/,
    /^Bench done\d+s/,
    /^Params done/,
    /^Registered/,
    /^Loading/,
    /^Requested.*admin$/,
  ]);
  await expectAccessible(page);
  if (isMobile) await expectTouchTargets(page);

  await page.getByRole("button", { name: "Kill" }).click();
  await page.getByRole("button", { name: `Kill instance #${id}` }).click();
  await expect(page.getByText("It no longer bills")).toBeVisible();
  expect(sim.billingDph()).toBe(0);

  await page.reload();
  await expect(steps.nth(1)).toHaveText(/^Killed.*admin$/);
  await expect(page.getByRole("button", { name: "Kill" })).toHaveCount(0);
  await expect(region(page, "Rental")).toContainText("Vast statusdestroyed");
  await page.getByRole("main").getByRole("link", { name: "Fleet" }).click();
  await expect(page.getByRole("searchbox")).toHaveValue("5090");
});

test("pins, copies the SSH command and drains @desktop", async ({ page, context, fleet }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const { id, worker } = await fleet.run();
  await page.goto(`/instances/${id}`);

  await page.getByRole("button", { name: "Pin", exact: true }).click();
  await expect(page.getByRole("button", { name: "Unpin" })).toBeVisible();
  expect((await fleet.view(id))?.pinned).toBe(true);

  await page.getByRole("button", { name: "Copy SSH" }).click();
  await expect(page.getByText("SSH command copied")).toBeVisible();
  const ssh = (await fleet.view(id))?.ssh;
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(`ssh -p ${ssh?.port} root@${ssh?.host}`);

  await page.getByRole("button", { name: "Drain" }).click();
  await page.getByRole("button", { name: `Drain instance #${id}` }).click();
  await expect(page.locator("header [data-state]")).toHaveText("Draining");
  expect(await worker.heartbeat.mutate({})).toMatchObject({ state: "draining" });
});

test("lets an adopted rental go, and never calls it killed @desktop", async ({ page, manager, sim }) => {
  const rental = sim.addRental();
  await expect.poll(async () => (await manager.api.instances.unmanaged.query()).unmanaged).toHaveLength(1);
  const { id } = await manager.api.instances.adopt.mutate({ vastId: rental.id });
  await page.goto(`/instances/${id}`);
  await button(page, "Let go").click();
  await button(page, `Let go instance #${id}`).click();
  await expect(page.locator("header [data-state]")).toHaveText("Let go");
  await expect(region(page, "Timeline")).toContainText("Let go by admin");
  await expect(page.getByRole("main")).not.toContainText(/killed|no longer bill|status ?destroyed/i);
  expect(sim.rentals()).toHaveLength(1);
});

test("says so when there is no such instance or page @desktop", async ({ page, consoleErrors }) => {
  consoleErrors.allow(/404/);
  for (const path of ["/instances/999", "/instances/abc", "/instances/99999999999999"]) {
    await page.goto(path);
    await expect(page.getByRole("heading", { name: "Instance not found" })).toBeVisible();
  }
  await page.goto("/nowhere");
  await page.getByRole("link", { name: "Go to the fleet" }).click();
  await expect(page.getByRole("heading", { name: "Fleet", exact: true })).toBeVisible();
});

test("shows a contract's end and its host's new price, which one of two operators accepts", async ({
  page,
  fleet,
  sim,
  openBrowser,
}) => {
  const inHours = (hours) => Math.round(Date.now() / 1000 + hours * 3600);
  // Proposals are read once a minute, so the first read is held until there is one.
  let release;
  sim.faults.add({ operation: "priceIncreases", until: new Promise((resolve) => (release = resolve)) });
  const { id, vastId } = await fleet.run({ dph_base: 0.4, storage_cost: 0, end_date: inHours(5.5) });
  sim.proposePrice(vastId, { dph_base: 0.5, end_date: inHours(240) });
  release();

  const other = await openBrowser();
  for (const each of [page, other]) {
    await each.goto(`/instances/${id}`);
    await expect(each.getByText(/Its contract ends in 5h 2\dm\./)).toBeVisible();
    await expect(each.getByText(/GPU \+25%.*\$0\.500\/h in place of \$0\.400\/h/)).toBeVisible();
  }
  await expectUsable(page);
  await button(other, "Reject").click();
  await button(page, "Accept").click();
  await button(page, "Accept the price").dblclick();

  for (const each of [page, other]) {
    await expect(each.getByText(/extend the contract at a higher price|Its contract ends/)).toHaveCount(0);
    await expect(region(each, "Timeline")).toContainText("was accepted by admin");
  }
  expect(sim.calls.filter(({ operation }) => operation === "answerPriceIncrease")).toHaveLength(1);
});

test("shows an idle worker and what its limits leave, which two operators change at once", async ({
  page,
  fleet,
  sim,
  manager,
  openBrowser,
}) => {
  await manager.api.settings.update.mutate({ idleWarnMinutes: 0.01 });
  const { id, vastId } = await fleet.run();
  await manager.api.instances.setLimits.mutate({ id, limits: { maxHours: 2 } });
  sim.hang(vastId);
  const other = await openBrowser();
  for (const each of [page, other]) {
    await each.goto(`/instances/${id}`);
    await expect(each.locator("header [data-state]")).toHaveText("Idle");
    await expect(region(each, "Limits")).toContainText("1h 59m left of 2h");
    await button(each, "Change limits").click();
  }
  await page.getByLabel("Time limit").fill("0.0001");
  await expect(button(page, "Save and destroy it")).toBeVisible();
  await page.getByLabel("Time limit").fill("5");
  await expectUsable(page);
  await other.getByLabel("Spend limit").fill("$3");
  await button(other, "Save limits").click();
  await expect(page.getByLabel("Spend limit")).toHaveValue("3");
  await button(page, "Save limits").dblclick();

  for (const each of [page, other])
    await expect(region(each, "Limits")).toContainText(/4h 59m left of 5h.*left of \$3\.00/);
  await expect(region(page, "Timeline").getByText("Limits changed")).toHaveCount(3);

  await page.goto(`/workloads?name=${WORKLOAD.name}`);
  await page.getByLabel("Budget").fill("0");
  await expect(page.getByText("Saving this destroys up to 1 instance at once.")).toBeVisible();
});
