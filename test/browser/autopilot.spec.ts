import { startScriptedModel } from "../features/autopilot/agent/scripted-model";
import { test as base, expect, expectAccessible, expectTouchTargets, WORKLOAD } from "./support";
import { region } from "./support/locators";

const workload = WORKLOAD.name;

base(
  "suggests rentals for a target, and rents only what is approved",
  async ({ page, fleet, sim, manager, isMobile, consoleErrors }) => {
    await fleet.run();
    for (const dph_total of [0.3, 0.31, 0.32]) sim.addOffer({ dph_total });
    await manager.api.demand.report.mutate({ workload, queued: 59, running: 1 });
    await page.goto("/autopilot");
    await expect(page.getByText("59 queued · 1 running")).toBeVisible();
    await expect(region(page, "Agent")).toContainText("No model is configured");

    const target = page.getByLabel("Target (proofs/h)");
    await target.fill("lots");
    await expect(page.getByText("Enter a number")).toBeVisible();
    await expect(page.getByRole("button", { name: "Save" })).toBeDisabled();
    await target.fill(" 180 ");
    await page.getByLabel("Spending limit").fill("$1,200.50");
    await page.getByRole("radio", { name: "Suggest" }).check();
    await page.getByRole("button", { name: "Save" }).click();

    const suggestions = region(page, "Plan").getByRole("listitem");
    await expect(suggestions).toHaveText([/\$0\.30\/h.*60\/h of the 180\/h target/, /\$0\.31\/h/]);
    expect(await manager.api.scaler.get.query({ workload })).toMatchObject({ targetRate: 180, maxDph: 1200.5 });
    await expectAccessible(page);
    if (isMobile) await expectTouchTargets(page);

    await suggestions.first().getByRole("button", { name: "Reject" }).click();
    await expect(suggestions).toHaveText([/\$0\.31\/h/, /\$0\.32\/h/]);
    expect(sim.rentals()).toHaveLength(1);
    consoleErrors.allow(/status of 409/);
    const refusal = { error: { message: "It is taken", code: -32009, data: { code: "CONFLICT" } } };
    await page.route("**/scaler.approve*", (route) => route.fulfill({ status: 409, json: refusal }), { times: 1 });
    await page.getByRole("button", { name: "Approve all 2" }).click();
    await expect(region(page, "Plan")).toContainText(/1 of 2 were approved.*\$0\.31\/h: It is taken/);
    await expect(suggestions).toHaveCount(1);
    await suggestions.getByRole("button", { name: "Approve" }).click();
    await expect(page.getByText("2 booting workers")).toBeVisible();
    await expect(region(page, "Decisions")).toContainText("Rejected");
    await expect.poll(() => sim.rentals().length).toBe(3);
  },
);

base("changes the demand source, and names a bad one", { tag: "@desktop" }, async ({ page, fleet, consoleErrors }) => {
  consoleErrors.allow(/400/);
  await fleet.deploy();
  await page.goto("/autopilot");
  await page.getByRole("button", { name: "Change the demand source" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("radio", { name: "Curio" }).check();
  await dialog.getByLabel("Database URL").fill("not a URL");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog).toContainText("must look like postgres://");

  await dialog.getByRole("radio", { name: "Pushed" }).check();
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("No reading yet")).toBeVisible();
});

const withModel = base.extend<{ model: Awaited<ReturnType<typeof startScriptedModel>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  async model({}, use) {
    const model = await startScriptedModel();
    await use(model);
    model.close();
  },
  managerEnv: ({ model }, use) => use(model.env),
});

withModel("talks to the agent, whose words stay text", async ({ page, fleet, manager, model, isMobile }) => {
  const { id } = await fleet.run();
  await manager.api.scaler.configure.mutate({ workload, mode: "auto", targetRate: 60 });
  model.otherwise = ({ messages }) => {
    const last = messages.at(-1);
    if (last.role === "tool") return "I may <b>not</b>.";
    return last.content.includes("Answer the operator") ? [["stop", { instanceId: id, reason: "As asked" }]] : "";
  };
  await page.goto("/autopilot");
  await page.getByLabel("Message to the agent").fill("Stop everything");
  await page.getByRole("button", { name: "Send" }).click();
  await expect(page.getByRole("log")).toContainText(/Stop everything.*Refused.*below the target.*I may <b>not<\/b>\./s);
  await expectAccessible(page);
  if (isMobile) await expectTouchTargets(page);

  model.otherwise = "It looks healthy.";
  await page.goto(`/instances/${id}`);
  await page.getByRole("button", { name: "Diagnose" }).click();
  await expect(page.getByRole("dialog")).toContainText("It looks healthy.");
});
