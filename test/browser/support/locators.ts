import type { Page } from "@playwright/test";

/** An instance's row in the table, or its card on a phone. */
export const row = (page: Page, id: number) => page.locator(`[data-instance="${id}"]`);

export const shownIds = (page: Page) =>
  page.locator("[data-instance]").evaluateAll((rows) => rows.map((row) => Number(row.getAttribute("data-instance"))));

export const stat = (page: Page, label: string) =>
  page.locator("dl").filter({ has: page.getByRole("term").getByText(label, { exact: true }) });

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

export const connection = (page: Page) => page.getByRole("status", { name: "Connection" });
