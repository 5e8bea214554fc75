import { text } from "node:stream/consumers";
import { cuzkStatus } from "../../server/simulator/workers/cuzk-status";
import { expect, OUTAGE_ERRORS, test, withOwnProcess } from "./support";
import { region, stat } from "./support/locators";
import { button, expectUsable } from "./support/pages";

const linesOf = (page) => page.getByRole("log").getByRole("listitem");
const MARKUP = '<img src=x onerror="console.error(1)"><script>console.error(2)</script>';

test("tails, filters, searches, pauses and downloads a log, with markup as text", async ({ page, fleet }) => {
  const { id, worker } = await fleet.run();
  await worker.pushLogs.mutate({ source: "setup", text: `\x1b[32mfetched\x1b[0m\n${MARKUP}\n` });
  await page.goto(`/instances/${id}`);
  const lines = linesOf(page);
  await expect(lines).toContainText(["fetched", MARKUP]);

  await worker.pushLogs.mutate({ source: "run", text: "ERROR proof 1 failed\n10%\r40%", offset: 0 });
  await expect(lines).toContainText(["fetched", MARKUP, "proof 1 failed", "40%"]);
  await expectUsable(page);

  await page.getByRole("tab", { name: "run" }).click();
  await page.getByLabel("Search the log").fill("PROOF");
  await expect(lines).toHaveText([/proof 1 failed$/]);
  await button(page, "Pause").click();
  await worker.pushLogs.mutate({ source: "run", text: "proof 2 done\n" });
  await expect(page.getByText("Paused, with new lines")).toBeAttached();
  await expect(lines).toHaveCount(1);
  await button(page, "Resume").click();
  await expect(lines).toHaveCount(2);

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download" }).click();
  expect(await text(await (await download).createReadStream())).toMatch(/^.*proof 1 failed\n.*proof 2 done\n$/);
});

withOwnProcess(
  "keeps to the end through a flood and an outage, and pages back @desktop",
  async ({ page, fleet, manager, consoleErrors }) => {
    consoleErrors.allow(OUTAGE_ERRORS);
    const { id, worker } = await fleet.run();
    await page.goto(`/instances/${id}`);
    await expect(page.getByText("The worker has sent no output")).toBeVisible();
    const flood = Array.from({ length: 5_000 }, (_, index) => `line ${index + 1}\n`).join("");
    await worker.pushLogs.mutate({ source: "run", text: flood });
    await page.getByRole("log").scrollIntoViewIfNeeded();
    const lines = linesOf(page);
    await expect(lines.getByText("line 5000")).toBeInViewport();

    await manager.stop();
    await manager.start();
    await worker.pushLogs.mutate({ source: "run", text: "line 5001\n" });
    await expect(lines.getByText("line 5001")).toBeInViewport();

    const before = await lines.count();
    await button(page, "Show earlier lines").click();
    await expect(lines).toHaveCount(before + 300);
    const numbers = (await lines.allTextContents()).map((line) => Number(line.split(" ").at(-1)));
    expect(numbers).toEqual(numbers.map((_, index) => 5_002 - numbers.length + index));
  },
);

test("fetches the container's log of a worker that never registered @desktop", async ({ page, fleet, sim }) => {
  const { id, vastId } = await fleet.deploy();
  sim.setContainerLog(vastId, "curl: (6) Could not resolve host\n");
  await page.goto(`/instances/${id}`);
  await expect(page.getByText("No worker has registered")).toBeVisible();
  await button(page, "Fetch container log").click();
  await expect(linesOf(page)).toContainText(["Could not resolve host"]);
});

test("shows the manager's own log", async ({ page, fleet }) => {
  await fleet.run();
  await page.goto("/activity");
  await page.getByRole("tab", { name: "Manager's log" }).click();
  await expect(linesOf(page).first()).toContainText("info");
  await expectUsable(page);
});

test("shows the CuZK daemon live while the instance is open", async ({ page, fleet }) => {
  const { id, worker } = await fleet.run();
  const statusAfter = (completed) =>
    cuzkStatus({ id, gpus: 1, memoryBytes: 2 ** 38, rate: 60, completed, uptimeSeconds: 900 });
  await page.goto(`/instances/${id}`);
  await expect.poll(async () => (await worker.heartbeat.mutate({})).wantStatus).toBe(true);
  const panel = region(page, "CuZK daemon");
  await expect(panel).toBeHidden();

  await worker.heartbeat.mutate({ status: statusAfter(7.55) });
  await expect(panel.getByRole("img", { name: /On a GPU/ })).toHaveAccessibleName(/^Partition 5:/);
  await worker.heartbeat.mutate({ status: statusAfter(8.25) });
  await expect(panel.getByRole("img", { name: /On a GPU/ })).toHaveAccessibleName(/^Partition 2:/);
  await expect(stat(page, "Completed")).toContainText("8");
  await expectUsable(page);
});
