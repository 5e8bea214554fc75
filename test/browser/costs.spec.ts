import { text } from "node:stream/consumers";
import { expect, expectAccessible, expectTouchTargets, test } from "./support";
import { region, stat } from "./support/locators";

test("shows what a fleet costs and loses, filters it, and exports it", async ({ page, fleet, manager, isMobile }) => {
  await page.goto("/costs");
  await expect(page.getByText("No costs in this period")).toBeVisible();

  await fleet.run({ gpu_name: "<b>RTX 4090</b>", dph_base: 2, storage_cost: 0 });
  const slow = await fleet.deploy();
  await slow.worker.register.mutate({});
  await slow.worker.paramsDone.mutate({});
  await slow.worker.benchDone.mutate({ rate: 1 });
  await manager.api.workloads.save.mutate({ name: "idle", image: "example/idle:1" });
  await expect(region(page, "By GPU model")).toContainText("<b>RTX 4090</b>");
  await expect(region(page, "By workload")).toContainText("proofs");
  await expect(region(page, "Costliest instances")).toContainText(`#${slow.id}Failed benchmark`);
  await expect(region(page, "Spend by day")).toContainText(/estimated/i);
  await expect(stat(page, "Spending now")).toContainText("$48.00 a day");
  await expectAccessible(page);
  if (isMobile) await expectTouchTargets(page);

  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export CSV" }).click();
  expect(await text(await (await downloading).createReadStream())).toContain(",failed_benchmark,");

  await manager.api.settings.update.mutate({ dailyBudget: 0 });
  await expect(stat(page, "Daily budget")).toContainText("Spent: no new rentals");
  await page.getByRole("combobox", { name: "Workload" }).selectOption("idle");
  await expect(page.getByText("No costs in this period")).toBeVisible();
  await expect(page).toHaveURL(/workload=idle/);
});
