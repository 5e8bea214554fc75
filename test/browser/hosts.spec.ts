import { expect, test } from "./support";
import { button, expectUsable, rowsOf } from "./support/pages";

test("bans an uploaded list, after naming what it skips and kills", async ({ page, fleet }) => {
  const doomed = await fleet.run({ machine_id: 7001 });
  const spared = await fleet.run({ machine_id: 2026 });
  await page.goto("/hosts?tab=bans");
  await button(page, "Ban machines").click();

  await page.getByLabel("Machine ids", { exact: true }).fill("7001\t2026");
  await expect(page.getByRole("dialog").getByRole("button", { name: "Ban", exact: true })).toBeDisabled();
  await page.getByLabel("Column of machine ids").selectOption("Column 1: 7001");
  await expect(button(page, "Ban machine 7001 and kill 1")).toBeEnabled();

  const csv = "\ufeffBad hosts 2026\r\n\r\nMachine ID;Reason\r\n7001;<i>Slow</i>\r\n;\r\n7002;\r\n70x3;Typo\r\n";
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "bad.csv", mimeType: "text/csv", buffer: Buffer.from(csv) });
  await expect(rowsOf(page, "Skipped")).toHaveText([/Line 1: “Bad hosts 2026”/, /Line 7: “70x3”/]);
  await expect(rowsOf(page, "Instances to be killed")).toHaveText([new RegExp(`#${doomed.id}prover`)]);
  await page.getByLabel("Reason").fill("From the list");
  await page.getByLabel("Lasts").selectOption("1 week");
  await expectUsable(page);
  await button(page, "Ban 2 machines and kill 1").click();

  const bans = rowsOf(page, "Bans");
  await expect(bans.filter({ hasText: "m7001" })).toHaveText(/<i>Slow<\/i>.*admin.*in [67]d/);
  await expect(bans.filter({ hasText: "m7002" })).toContainText("From the list");
  await fleet.reaches(doomed.id, "killed");
  expect((await fleet.view(spared.id))?.state).toBe("running");
  await expectUsable(page);
  await button(page, "Unban machine 7002").click();
  await expect(bans).toHaveText([/m7001/]);
});

test("keeps each machine's benchmarks and failures, as they happen", async ({ page, fleet }) => {
  await fleet.run({ machine_id: 7001, trueRate: 42 });
  await page.goto("/hosts");
  await expect(rowsOf(page, "Machines")).toHaveText([/m7001.*42\.0\/h/]);

  const { worker } = await fleet.deploy({ machine_id: 7001 });
  await worker.register.mutate({});
  await worker.paramsDone.mutate({});
  await worker.benchDone.mutate({ rate: 3 });
  await expect(rowsOf(page, "Machines")).toHaveText([/m7001Banned.*3\.0\/h/]);
  await expectUsable(page);

  await button(page, "m7001").click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText([
    /Failed at 3\.0 proofs\/h/,
    /42\.0 proofs\/h/,
  ]);
});
