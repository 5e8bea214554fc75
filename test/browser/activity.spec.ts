import { expect, test } from "./support";
import { region } from "./support/locators";
import { button, expectUsable } from "./support/pages";

test("filters the event log, follows it live and pages back through it", async ({ page, fleet, manager }) => {
  const { id } = await fleet.run();
  const machines = Array.from({ length: 120 }, (_, index) => ({ machineId: 900_000 + index, reason: "<b>Slow</b>" }));
  await manager.api.hosts.banMany.mutate({ machines });
  const lines = region(page, "Events").getByRole("listitem");

  await page.goto("/activity?type=host");
  await expect(lines).toHaveCount(100);
  await expect(lines.first()).toContainText("Machine 900119 banned: <b>Slow</b>");
  await button(page, "Show older").click();
  await expect(lines).toHaveCount(120);

  await page.getByLabel("Search events").fill("900007");
  await page.mouse.move(0, 0);
  await expect(lines).toHaveCount(1);
  await manager.api.hosts.unban.mutate({ machineId: 900_008 });
  await manager.api.hosts.unban.mutate({ machineId: 900_007 });
  await expect(lines).toHaveText([/900007 unbanned.*admin/, /900007 banned/]);

  await page.getByLabel("Instance number").fill(`#${id}`);
  await expect(page.getByText("No event matches")).toBeVisible();
  await page.getByLabel("Search events").clear();
  await page.getByLabel("Kind of event").selectOption("State changes");
  await expect(lines).toHaveCount(6);
  await expectUsable(page);
});

test("holds new events back while paused @desktop", async ({ page, manager }) => {
  await manager.api.hosts.ban.mutate({ machineId: 7001 });
  await page.goto("/activity?type=host");
  const lines = region(page, "Events").getByRole("listitem");
  await expect(lines).toHaveCount(1);
  await button(page, "Pause").click();
  await manager.api.hosts.ban.mutate({ machineId: 7002 });
  await expect(page.getByText("1 new")).toBeVisible();
  await expect(lines).toHaveCount(1);
  await button(page, "Resume").click();
  await expect(lines).toHaveText([/7002/, /7001/]);
});
