import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

/** No serious axe finding in either theme, and no sideways scroll. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const axe = new AxeBuilder({ page });
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
    expect(serious, `axe, ${colorScheme} theme`).toEqual([]);
  }
  const pageWidth = await page.evaluate(() => document.documentElement.scrollWidth);
  expect(pageWidth, "the page's width").toBeLessThanOrEqual(page.viewportSize()?.width ?? 0);
}

/** Every control is at least 44 px high, counting the label around it. Links in text are exempt. */
export async function expectTouchTargets(page: Page) {
  const small = await page
    .locator("button, select, input, nav a")
    .evaluateAll((controls) =>
      controls
        .filter(
          (control) =>
            control.checkVisibility() && (control.closest("label") ?? control).getBoundingClientRect().height < 44,
        )
        .map((control) => control.outerHTML),
    );
  expect(small).toEqual([]);
}
