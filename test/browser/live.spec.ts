import type { Request, WebSocketRoute } from "@playwright/test";
import { expect, OUTAGE_ERRORS, test, withOwnProcess } from "./support";
import { connection, region, row } from "./support/locators";

test("says that it is stale while the connection is down, then catches up", async ({
  page,
  fleet,
  manager,
  isMobile,
  consoleErrors,
}) => {
  consoleErrors.allow(/socket\.io/);
  let signal = true;
  const sockets: WebSocketRoute[] = [];
  await page.route(/socket\.io\/\?/, (route) => (signal ? route.continue() : route.abort()));
  await page.routeWebSocket(/socket\.io/, (socket) =>
    signal ? sockets.push(socket, socket.connectToServer()) : socket.close(),
  );

  const doomed = await fleet.run();
  await page.goto("/");
  await expect(row(page, doomed.id)).toContainText("Running");
  if (isMobile) await page.getByRole("tab", { name: "Activity" }).click();
  await expect(region(page, "Activity")).toContainText("Running");

  signal = false;
  for (const socket of sockets) await socket.close();
  await expect(page.getByText(/This data is \d+s old/)).toBeVisible();
  await manager.api.instances.kill.mutate({ id: doomed.id });
  const added = await fleet.run();
  await expect(region(page, "Activity")).not.toContainText("Killed");

  signal = true;
  await expect(connection(page)).toHaveText("Live");
  await expect(page.getByText("Reconnecting")).toBeHidden();
  const lines = region(page, "Activity").getByRole("listitem");
  await expect(lines.filter({ hasText: `#${doomed.id}Killed` })).toHaveCount(1);
  await expect(lines.filter({ hasText: `#${added.id}` })).toHaveCount(6);
  if (isMobile) await page.getByRole("tab", { name: "Instances" }).click();
  await expect(row(page, doomed.id)).toContainText("Killed");
  await expect(row(page, added.id)).toContainText("Running");
});

withOwnProcess(
  "outlasts a restart of the manager, and sends no order late @desktop",
  async ({ page, fleet, manager, consoleErrors }) => {
    consoleErrors.allow(OUTAGE_ERRORS);
    const { id } = await fleet.run();
    await page.goto("/");
    await page.getByRole("button", { name: `Actions for #${id}` }).click();
    await page.getByRole("menuitem", { name: "Kill" }).click();
    const confirm = page.getByRole("button", { name: `Kill instance #${id}` });
    await expect(confirm).toBeVisible();

    await manager.stop();
    await confirm.click();
    await expect(page.getByRole("dialog")).toContainText("The manager cannot be reached");
    await page.getByRole("button", { name: "Cancel" }).click();
    await expect(connection(page)).toHaveText("Offline");

    await manager.start();
    const added = await fleet.deploy();
    await expect(row(page, added.id)).toContainText("Loading");
    await expect(row(page, id)).toContainText("Running");
  },
);

test("waits for a dialog's code through a lost signal @desktop", async ({ page, context, fleet, consoleErrors }) => {
  consoleErrors.allow(OUTAGE_ERRORS);
  const { id } = await fleet.run();
  await page.goto("/");
  await expect(row(page, id)).toContainText("Running");

  await context.setOffline(true);
  const failure = page.waitForEvent("requestfailed", (request) => request.url().includes("/_next/"));
  await page.keyboard.press("Control+k");
  await failure;
  await context.setOffline(false);
  await expect(page.getByRole("dialog").getByRole("combobox")).toBeVisible();
  await expect(row(page, id)).toContainText("Running");
});

test("shows a transition without asking for it @desktop", async ({ page, fleet }) => {
  const { id, worker } = await fleet.deploy();
  await page.goto("/");
  await expect(row(page, id)).toContainText("Loading");

  await page.route(/\/api\//, () => {});
  await worker.register.mutate({});
  await expect(row(page, id)).toContainText("Registered");
});

test("asks for nothing while nothing changes, on any page @desktop", async ({ page }) => {
  await page.clock.install();
  const calls: Request[] = [];
  page.on("request", (request) => request.url().includes("/api/") && calls.push(request));
  async function callsInNext20Seconds() {
    await Promise.all(calls.splice(0).map((call) => call.response()));
    await page.clock.runFor(20_000);
    // Requests are reported a little late, and this one comes after them all.
    await page.evaluate(() => fetch("/healthz"));
    return calls.map((call) => call.url());
  }

  for (const path of ["/", "/autopilot", "/costs", "/hosts", "/activity", "/settings"]) {
    await page.goto(path);
    await expect(connection(page)).toHaveText("Live");
    // Connecting has each query read again, so quiet takes a moment. A page that polls never gets there.
    await expect.poll(callsInNext20Seconds, path).toEqual([]);
  }
});
