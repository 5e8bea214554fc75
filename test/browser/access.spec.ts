import { expect, expectAccessible, test } from "./support";
import { connection, row } from "./support/locators";

test("signs in, returns to the page asked for, and signs out", async ({
  openBrowser,
  manager,
  fleet,
  isMobile,
  consoleErrors,
}) => {
  consoleErrors.allow(/401/);
  const { id } = await fleet.run();
  const page = await openBrowser(null);
  await page.goto(`/instances/${id}`);
  await expect(page).toHaveURL(/\/sign-in/);

  await page.getByLabel("Token").fill("not the token");
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByLabel("Token")).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(page);

  await page.getByLabel("Token").fill(` ${manager.token} `);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: `Instance #${id}` })).toBeVisible();

  if (isMobile) await page.getByRole("button", { name: "More", exact: true }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page).toHaveURL(/\/sign-in/);
  await page.goto("/");
  await expect(page).toHaveURL(/\/sign-in/);
});

test("stays on this site after signing in, and explains a spent link @desktop", async ({
  openBrowser,
  manager,
  sim,
}) => {
  const page = await openBrowser(null);
  await page.goto("/auth/link?code=spent");
  await expect(page.getByText("That link has expired")).toBeVisible();

  await page.goto(`/sign-in?next=${encodeURIComponent(sim.url.replace("http:", ""))}`);
  await page.getByLabel("Token").fill(manager.token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page).toHaveURL(`${manager.url}/`);
});

test("lets a viewer watch, refuses their orders, and ends with their token", async ({
  openBrowser,
  manager,
  fleet,
  consoleErrors,
}) => {
  consoleErrors.allow(/40[13]/);
  const { id } = await fleet.run();
  const viewer = await manager.api.tokens.create.mutate({ name: "watcher", role: "viewer" });
  const page = await openBrowser(viewer.token);
  await page.goto("/");

  await expect(page.getByText("Viewer, read only")).toBeAttached();
  await page.getByRole("button", { name: `Actions for #${id}` }).click();
  await expect(page.getByRole("menuitem")).toHaveText(["Copy SSH"]);
  await page.keyboard.press("Escape");
  await expect(row(page, id).getByRole("checkbox")).toHaveCount(0);

  const status = await page.evaluate(async (id) => {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ id }) };
    return (await fetch("/api/trpc/instances.kill", request)).status;
  }, id);
  expect(status).toBe(403);
  expect((await fleet.view(id))?.state).toBe("running");

  await expect(connection(page)).toHaveText("Live");
  await manager.api.tokens.revoke.mutate({ id: viewer.id });
  await expect(page).toHaveURL(/\/sign-in/);
});
