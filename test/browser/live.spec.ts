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

test("notices a silent link, gives up on its calls and attempts, and comes back @phone", async ({
  page,
  context,
  fleet,
  consoleErrors,
}) => {
  consoleErrors.allow(OUTAGE_ERRORS);
  let signal = true;
  let unanswered = 0;
  let closed = 0;
  await page.routeWebSocket(/socket\.io/, (socket) => {
    if (signal) return socket.connectToServer().onMessage((message) => signal && socket.send(message));
    unanswered++;
    socket.onClose(() => closed++);
  });
  await page.route(/instances\.kill/, () => {});
  await page.clock.install();
  const { id } = await fleet.run();
  await page.goto("/");
  await page.getByRole("button", { name: `Actions for #${id}` }).click();
  await page.getByRole("menuitem", { name: "Kill" }).click();
  await page.getByRole("button", { name: `Kill instance #${id}` }).click();
  await expect(page.getByRole("button", { name: "Stop waiting" })).toBeEnabled();

  signal = false;
  await page.evaluate(() => fetch("/healthz"));
  await page.clock.fastForward(10_000);
  expect(await page.getByText(/This data is/).textContent()).toMatch(/is (9|\d\d)s old/);
  await page.clock.fastForward(10_000);
  await expect(page.getByRole("dialog")).toContainText("did not answer in time. This may still have gone through");
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect.poll(() => closed).toBeGreaterThan(0);

  await context.setOffline(true);
  await row(page, id).click();
  await expect(page.getByText("It opens once the connection is back")).toBeVisible();
  await context.setOffline(false);
  await expect(page.getByRole("heading", { name: `Instance #${id}` })).toBeVisible();
  await page.getByRole("button", { name: "Retry now" }).click();
  signal = true;
  await page.clock.runFor(11_000);
  await expect(connection(page)).toHaveText("Live");
  await expect.poll(() => closed).toBe(unanswered);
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
  let link: WebSocketRoute | undefined;
  await page.routeWebSocket(/socket\.io/, (socket) => {
    link = socket;
    socket.connectToServer();
  });
  const calls: Request[] = [];
  page.on("request", (request) => request.url().includes("/api/") && calls.push(request));
  async function callsInNext20Seconds() {
    await Promise.all(calls.splice(0).map((call) => call.response()));
    for (let step = 0; step < 4; step++) {
      // The manager's pings do not speed up with the page's clock, so Engine.IO's empty packet stands in for them.
      link?.send("6");
      await page.clock.runFor(5000);
    }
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
