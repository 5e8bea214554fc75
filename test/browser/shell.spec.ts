import { expect, expectAccessible, expectTouchTargets, test } from "./support";
import { connection, row } from "./support/locators";

test("finds an instance and acts on it from the command palette @desktop", async ({ page, fleet }) => {
  const { id, vastId } = await fleet.run();
  await page.goto("/");
  await expect(row(page, id)).toBeVisible();

  await page.keyboard.press("Control+k");
  const palette = page.getByRole("dialog").getByRole("combobox");
  await palette.fill(String(vastId));
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(`/instances/${id}`);

  await page.keyboard.press("Control+k");
  await palette.fill("kill");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: `Kill instance #${id}?` })).toBeVisible();
  // A second Enter must not kill it.
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  expect((await fleet.view(id))?.state).toBe("running");
});

test("obeys shortcuts, except while typing @desktop", async ({ page, fleet }) => {
  const { id } = await fleet.run();
  await page.goto(`/instances/${id}`);
  await expect(connection(page)).toHaveText("Live");

  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Go to Offers");
  await page.keyboard.press("Escape");
  await page.keyboard.type("tgf");
  await expect(row(page, id)).toBeVisible();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");

  await expect(row(page, id)).toBeVisible();
  await page.keyboard.type("/got");
  await expect(page.getByRole("searchbox")).toHaveValue("got");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("reaches every page from the bottom navigation @phone", async ({ page }) => {
  await page.goto("/");
  await expect(connection(page)).toHaveText("Live");
  await expect(page.getByRole("navigation").getByRole("link")).toHaveText(["Fleet", "Offers", "Autopilot", "Costs"]);
  await page.getByRole("button", { name: "More", exact: true }).click();
  await expect(page.getByRole("dialog").getByRole("link")).toHaveText([
    "Tasks",
    "Hosts",
    "Activity",
    "Workloads",
    "Settings",
    "People",
  ]);
  await expectAccessible(page);
  await expectTouchTargets(page);
});

test("can be installed to the home screen @phone", async ({ page, request }) => {
  await page.goto("/");
  const href = await page.locator("link[rel=manifest]").getAttribute("href");
  const manifest = await (await request.get(href as string)).json();
  expect(manifest).toMatchObject({ display: "standalone", start_url: "/" });
  expect(manifest.icons.map(({ sizes }) => sizes)).toEqual(expect.arrayContaining(["192x192", "512x512"]));
  for (const { src } of manifest.icons) expect((await request.get(src)).headers()["content-type"]).toBe("image/png");
});
