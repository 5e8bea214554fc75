import { expect, expectAccessible, test } from "./support";
import { region, row, stat } from "./support/locators";

const MARKUP = `<img src=x onerror="console.error('ran')"><b>bold</b>`;

test("lists unmanaged rentals with their cost, as text, and adopts one", async ({ page, sim, manager }) => {
  const rental = sim.addRental({ label: MARKUP, dph_total: 0.75 });
  await page.goto("/");
  await expect(region(page, "Needs attention")).toContainText("1 unmanaged rental$0.750/h");

  await page.getByRole("button", { name: "Review" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(MARKUP);
  await expect(dialog.locator("img, b")).toHaveCount(0);
  await expectAccessible(page);
  await dialog.getByRole("button", { name: `Adopt ${rental.id}` }).click();
  await expect(dialog).toContainText("Every rental on the account is managed");
  await dialog.getByRole("button", { name: "Close" }).click();
  await expect(stat(page, "Spend")).toContainText("$0.75");
  expect((await manager.api.instances.list.query({})).instances).toMatchObject([{ kept: true }]);
});

test("names another account's key, and moves the fleet only when told to @desktop", async ({ page, fleet, sim }) => {
  const { id, vastId } = await fleet.run({ dph_total: 0.5 });
  await page.goto("/");
  sim.quirks.accountId = 777;
  // An exit has the credit, and with it the account, read at once.
  sim.exit(vastId);
  await page.getByRole("button", { name: "Move", exact: true }).click();
  await expect(page.getByRole("dialog")).toContainText(/account 777.*writes off 1 instance, and destroys nothing/);
  await page.getByRole("button", { name: "Move the fleet" }).click();

  await expect(region(page, "Needs attention")).toContainText("Rentals of ours have no record");
  expect([(await fleet.view(id)).killCode, sim.rentals().length]).toEqual(["account_moved", 1]);
});

test("shows a teardown as pending until Vast confirms it @desktop", async ({ page, fleet, manager, sim }) => {
  const { id } = await fleet.run();
  await page.goto("/");
  const heal = sim.faults.add({ operation: "destroy", reply: "drop", times: Infinity });
  await manager.api.instances.kill.mutate({ id });
  await expect(region(page, "Needs attention")).toContainText("1 teardown pending");
  await expect(row(page, id)).toContainText("Teardown pending");
  await expect(stat(page, "Spend")).toContainText("$0.3");

  heal();
  await expect(region(page, "Needs attention")).toContainText("Nothing needs your attention");
  await expect(stat(page, "Spend")).toContainText("$0.00");
});

test("releases a hold on mass kills", async ({ page, fleet, manager, sim }) => {
  await manager.api.settings.update.mutate({ graceSeconds: 1 });
  const instances = [await fleet.run(), await fleet.run(), await fleet.run(), await fleet.run(), await fleet.run()];
  await page.goto("/");
  for (const { vastId } of instances) sim.exit(vastId);

  await expect(region(page, "Needs attention")).toContainText("Kills are on hold");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Release", exact: true }).click();
  expect(sim.rentals()).toHaveLength(5);
  await page.getByRole("button", { name: "Release the hold" }).click();
  await expect.poll(() => sim.rentals()).toEqual([]);
});

test("resumes a paused workload @desktop", async ({ page, fleet }) => {
  for (let failures = 0; failures < 3; failures++) {
    const { worker } = await fleet.deploy();
    await worker.register.mutate({});
    await worker.paramsDone.mutate({});
    await worker.benchDone.mutate({ rate: 1 });
  }
  await page.goto("/");
  await expect(region(page, "Needs attention")).toContainText("Automatic rentals are paused");
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(region(page, "Needs attention")).toContainText("Nothing needs your attention");
});

test("logs in to Vast, for everyone who was about to", async ({ page, sim, openBrowser, consoleErrors }) => {
  consoleErrors.allow(/status of 400/);
  sim.quirks.twoFactor = true;
  const colleague = await openBrowser();
  for (const each of [colleague, page]) {
    await each.goto("/");
    await region(each, "Needs attention").getByRole("button", { name: "Log in", exact: true }).click();
  }
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("radio", { name: "Backup code" }).check();
  await dialog.getByRole("textbox").fill("AAAA-BBBB-CCCC");
  await dialog.getByRole("button", { name: "Log in" }).dblclick();
  await expect(dialog.getByRole("alert")).toContainText("The code was not accepted");
  await expectAccessible(page);

  await dialog.getByRole("radio", { name: "Email" }).check();
  await dialog.getByRole("button", { name: "Send a code" }).dblclick();
  await expect(dialog).toContainText("Sent.");
  await page.keyboard.type(`${sim.twoFactor.sent.email?.code.replace(/.../, "$& ")}\n`);
  await expect(region(page, "Needs attention")).toContainText("Nothing needs your attention");
  await expect(colleague.getByRole("dialog")).toContainText("no code is needed now");
  const sent = sim.calls.map((call) => call.operation).filter((name) => name === "login" || name === "sendCode");
  expect(sent).toEqual(["login", "sendCode", "login"]);
});

const withLowCredit = test.extend({ simOptions: { credit: 1 } });

withLowCredit("warns of low credit and of stale Vast data @desktop", async ({ page, fleet, sim }) => {
  await fleet.run();
  await page.goto("/");
  await expect(region(page, "Needs attention")).toContainText("Credit is low");
  await expect(stat(page, "Credit left")).toContainText("3h");

  sim.faults.add({ operation: "list", reply: "drop", times: Infinity });
  await expect(region(page, "Needs attention")).toContainText("Vast's data is stale");
});
