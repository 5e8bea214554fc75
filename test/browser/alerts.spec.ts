import { createHmac } from "node:crypto";
import { startReceiver } from "../support/receiver";
import { test as base, expect, expectAccessible } from "./support";
import { region } from "./support/locators";

const test = base.extend<{ receiver: Awaited<ReturnType<typeof startReceiver>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  async receiver({}, use) {
    const receiver = await startReceiver();
    await use(receiver);
    receiver.close();
  },
});

test("adds, tests, edits and deletes an alert channel", async ({ page, receiver, fleet, manager, consoleErrors }) => {
  consoleErrors.allow(/400.*alerts\.create/);
  await page.goto("/settings");
  const alerts = region(page, "Alerts");
  const dialog = page.getByRole("dialog");
  await alerts.getByRole("button", { name: "Add channel" }).click();
  await dialog.getByRole("radio", { name: "Webhook" }).check();
  const secret = await dialog.getByLabel("Signing secret", { exact: true }).inputValue();
  await dialog.getByLabel("Name").fill("Pager");
  await dialog.getByLabel("URL").fill("not a url");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog.getByRole("alert")).toContainText("Must be a whole URL");
  await expectAccessible(page);
  await dialog.getByLabel("URL").fill(receiver.url);
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(alerts).toContainText("Nothing sent yet");
  await expectAccessible(page);

  receiver.reply = { status: 404 };
  await alerts.getByRole("button", { name: "Send test" }).click();
  await expect(page.getByText("It answered 404; check the URL.")).toBeVisible();
  receiver.reply = { status: 200 };

  await alerts.getByRole("button", { name: "Edit Pager" }).click();
  await expect(dialog.getByLabel("URL")).toHaveValue("");
  await dialog.getByLabel("Kills to report").selectOption("Every kill");
  await dialog.getByText("Conditions to report").click();
  await dialog.getByLabel("Credit is low").uncheck();
  const [channel] = (await manager.api.alerts.list.query()).channels;
  await manager.api.alerts.update.mutate({ id: channel.id, muted: ["hold"] });
  await expect(dialog.getByLabel("Kills are on hold")).not.toBeChecked();
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(alerts).toContainText("Every kill");
  await expect(alerts, "what another person changed meanwhile").toContainText("2 conditions muted");
  const { id } = await fleet.run();
  await manager.api.instances.kill.mutate({ id });
  await expect.poll(receiver.alerts).toMatchObject([{ kind: "kill", link: `${manager.url}/instances/${id}` }]);
  const [{ headers, body }] = receiver.taken;
  const signed = createHmac("sha256", secret).update(`${headers["x-vast-manager-timestamp"]}.${body}`);
  expect(headers["x-vast-manager-signature"]).toBe(`sha256=${signed.digest("hex")}`);

  await alerts.getByRole("button", { name: "Delete Pager" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(alerts).toContainText("Nobody is alerted");
});
