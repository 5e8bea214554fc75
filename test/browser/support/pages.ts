import type { Page } from "@playwright/test";
import { expectAccessible, expectTouchTargets } from "./checks";
import type { ManagerAccess } from "./manager";

export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });

/** A table's rows, or its cards on a phone. */
export const rowsOf = (page: Page, label: string) =>
  page.locator(`table[aria-label="${label}"] tbody tr, ul[aria-label="${label}"] > li`);

export async function expectUsable(page: Page) {
  await expectAccessible(page);
  if ((page.viewportSize()?.width ?? 0) < 768) await expectTouchTargets(page);
}

export const viewerToken = async (manager: ManagerAccess) =>
  (await manager.api.tokens.create.mutate({ name: "watcher", role: "viewer" })).token;
