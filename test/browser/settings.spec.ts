import { expect, test } from "./support";
import { button, expectUsable, rowsOf } from "./support/pages";

test("saves what was edited, and leaves another person's change alone", async ({ page, manager }) => {
  await page.goto("/settings");
  await button(page, "Trial").click();
  const cap = page.getByLabel("Spend cap");
  await cap.fill("1,250");
  await button(page, "Save").click();
  await expect(cap).toBeFocused();
  await expect(page.getByText("Write 1250 or 1.250")).toBeVisible();
  await expectUsable(page);

  await cap.fill("$2.50");
  await manager.api.settings.update.mutate({ graceSeconds: 60 });
  await expect(page.getByLabel("Grace period")).toHaveValue("60");
  const sent = page.waitForRequest("**/settings.update");
  let release = () => {};
  const typed = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/settings.update", (route) => typed.then(() => route.continue()));
  await button(page, "Save").click();
  await sent;
  await page.getByLabel("Keep history for").fill("7 days");
  release();
  await expect(page.getByText("Settings saved")).toBeVisible();
  await expect(page.getByLabel("Keep history for"), "what was typed during the save").toHaveValue("7 days");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toContainText("History is cut from 30 to 7 days");
  expect(await manager.api.settings.get.query()).toMatchObject({
    maxDph: 2.5,
    maxInstances: 3,
    dailyBudget: 20,
    graceSeconds: 60,
    retentionDays: 30,
  });
});

test("names the rentals that reaping would destroy, and asks first", async ({ page, manager, sim, fleet }) => {
  await fleet.run();
  sim.addRental({ label: "notebook" });
  await page.goto("/settings");
  await page.getByRole("switch", { name: "Destroy unregistered rentals" }).check();
  await expect(rowsOf(page, "Rentals to be destroyed")).toHaveText([/“notebook”: due in 1\dm/]);
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toContainText("This destroys 1 unmanaged rental");
  expect((await manager.api.settings.get.query()).reapUnregistered).toBe(false);
  await button(page, "Turn on and save").click();
  await expect.poll(async () => (await manager.api.settings.get.query()).reapUnregistered).toBe(true);
});
