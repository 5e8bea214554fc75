import { expect, test } from "./support";
import { connection } from "./support/locators";
import { button, expectUsable, rowsOf, viewerToken } from "./support/pages";

test("shows a new token once, and revoking it signs its browser out", async ({ page, openBrowser, consoleErrors }) => {
  consoleErrors.allow(/401/);
  await page.goto("/people");
  await button(page, "New token").click();
  await page.getByLabel("Name").fill("<b>night</b>");
  await button(page, "Create token").dblclick({ delay: 100 });
  const token = await page.getByRole("figure", { name: "Token" }).locator("code").innerText();
  await button(page, "Done").click();
  await expect(rowsOf(page, "Tokens")).toHaveText([/adminYou/, /<b>night<\/b>.*Viewer/]);
  await expect(page.locator("body")).not.toContainText(token);

  const other = await openBrowser(token);
  await other.goto("/");
  await expect(connection(other)).toHaveText("Live");
  await button(page, "Revoke <b>night</b>").click();
  await button(page, "Revoke token").click();
  await expect(other).toHaveURL(/sign-in/);
  await expect(rowsOf(page, "Tokens")).toHaveCount(1);
});

test("a QR code's link signs in one browser, once", async ({ page, openBrowser }) => {
  await page.goto("/people");
  await button(page, "Show QR code").click();
  await expect(page.getByRole("img", { name: "Sign-in QR code" })).toBeVisible();
  await expectUsable(page);
  const link = await page.getByRole("figure", { name: "Sign-in link" }).locator("code").innerText();

  const phone = await openBrowser(null);
  await phone.goto(link);
  await expect(connection(phone)).toHaveText("Live");
  await expect(page.getByText("That code was used")).toBeVisible();
  const latecomer = await openBrowser(null);
  await latecomer.goto(link);
  await expect(latecomer.getByText("That link has expired or was already used")).toBeVisible();
});

test("a viewer can look at each page, and is offered no action", async ({ openBrowser, manager, fleet, sim }) => {
  await fleet.run({ machine_id: 7001 });
  const offer = sim.addOffer();
  const page = await openBrowser(await viewerToken(manager));
  const actions = page
    .getByRole("main")
    .getByRole("button", { name: /^(Deploy|Ban|Unban|Delete|Save|New token|Revoke)\b/ });

  await page.goto("/people");
  await expect(page.getByText("signed in as watcher, a viewer")).toBeVisible();
  await expect(actions).toHaveCount(0);

  await page.goto("/offers");
  await button(page, `Actions for offer ${offer.id}`).click();
  await expect(page.getByRole("menuitem")).toHaveText(["Hide this machine"]);
  await page.keyboard.press("Escape");
  await expect(actions).toHaveCount(0);

  await page.goto("/hosts");
  await expect(rowsOf(page, "Machines")).toHaveCount(1);
  await expect(actions).toHaveCount(0);

  for (const [path, field] of [
    ["/workloads?name=prover", "Disk (GB)"],
    ["/settings", "Spend cap"],
  ] as const) {
    await page.goto(path);
    await expect(page.getByText(/Only an operator can change (settings|a workload)/)).toBeVisible();
    await expect(page.getByLabel(field)).toBeDisabled();
    await expect(actions).toHaveCount(0);
  }
});

test("a token for one workload gets a dashboard of that alone, with no errors", async ({
  page,
  openBrowser,
  manager,
  fleet,
}) => {
  const { id } = await fleet.run();
  await manager.api.workloads.save.mutate({ name: "zebra", image: "example/zebra:1" });
  await page.goto("/people");
  await button(page, "New token").click();
  await page.getByLabel("Name").fill("guest");
  await page.getByLabel("Role").selectOption("operator");
  await page.getByLabel("Workloads", { exact: true }).selectOption("some");
  await expect(button(page, "Create token")).toBeDisabled();
  await page.getByLabel("prover").check();
  await page.getByLabel("Ends").selectOption("7d");
  await button(page, "Create token").click();
  const token = await page.getByRole("figure", { name: "Token" }).locator("code").innerText();
  await button(page, "Done").click();
  await expect(rowsOf(page, "Tokens").last()).toHaveText(/guest.*Operator.*in \dd.*prover/);

  // A refused call would be a console error, which fails the test.
  const guest = await openBrowser(token);
  for (const [path, sign] of [
    ["/", "Your workloads"],
    [`/instances/${id}`, "Timeline"],
    ["/offers", "No offer"],
    ["/autopilot", "Decisions"],
    ["/costs", "Spent today"],
    ["/activity?view=log", "Workload prover created"],
    ["/workloads", "prover"],
    ["/settings", "This page is about the whole fleet"],
    ["/people", "an operator of prover"],
  ] as const) {
    await guest.goto(path);
    await expect(guest.getByRole("main")).toContainText(sign);
    await expect(guest.locator("body")).not.toContainText(/zebra|Hosts|Credit/);
  }
});
