import { expect, test } from "vitest";
import * as format from "../../app/_lib/format";

test.each([
  [format.formatMoney(1234.5), "$1,234.50"],
  [format.formatMoney(-3), "-$3.00"],
  [format.formatMoney(-0.001), "$0.00"],
  [format.formatDph(0.4524), "$0.452/h"],
  [format.formatRate(42.46, "proofs"), "42.5 proofs/h"],
  [format.formatRate(12_345.6), "12,346/h"],
  [format.formatCostPerUnit(0.00812), "$0.0081"],
  [format.formatCostPerUnit(0.0000031), "$0.0000031"],
  [format.formatCostPerUnit(12), "$12.00"],
  [format.formatDuration(-4), "0s"],
  [format.formatDuration(200), "3m 20s"],
  [format.formatDuration(3600), "1h"],
  [format.formatDuration(100_000), "1d 3h"],
  [format.formatBytes(0), "0 B"],
  [format.formatBytes(1536), "1.5 KiB"],
  [format.formatRelative(0, 200_000), "3m ago"],
  [format.formatRelative(7_200_000, 0), "in 2h"],
  [format.formatRelative(7_199_000, 0), "in 1h 59m"],
])("writes %s", (written, expected) => {
  expect(written).toBe(expected);
});

test("shows a dash, never NaN, for what is not known", () => {
  const { formatMoney, formatDph, formatRate, formatCostPerUnit, formatPercent, formatDuration, formatBytes } = format;
  for (const write of [
    formatMoney,
    formatDph,
    formatRate,
    formatCostPerUnit,
    formatPercent,
    formatDuration,
    formatBytes,
  ]) {
    for (const unknown of [null, undefined, Number.NaN, Infinity]) expect(write(unknown)).toBe("–");
  }
});
