import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, type Page } from "@playwright/test";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** No serious axe finding in either theme, and no sideways scroll. */
export async function expectAccessible(page: Page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(AXE);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    // Only violations are described: naming each element that passes takes axe longer than checking it.
    const options = { resultTypes: ["violations"], ...(colorScheme === "dark" && { runOnly: ["color-contrast"] }) };
    const violations = await page.evaluate(async (options) => (await window.axe.run(options)).violations, options);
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
