import type { ZodType } from "zod";

const PARTS = /^(\$?)\s*([-+]?[\d.,][\d.,\s]*(?:e[-+]?\d+)?)(.*)$/i;
const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
/** A thousand and a quarter in one country, one and a quarter in the next. */
const AMBIGUOUS = /^[1-9]\d{0,2},\d{3}$/;
const GROUPED = /^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
const SPACED = /^[1-9]\d{0,2}(\s\d{3})+([.,]\d*)?$/;
const SPELLINGS = Object.entries({
  h: /\b(hours?|hrs?)$/,
  min: /^(minutes?|mins|m)$/,
  s: /^(seconds?|secs?)$/,
  d: /^days?$/,
});

const spelt = (unit: string) =>
  SPELLINGS.reduce((text, [short, long]) => text.replace(long, short), unit.toLowerCase().replace(/\s/g, ""));

/** The whole unit, or either half of one such as `$/h`. */
function isOwnUnit(typed: string, unit: string): boolean {
  const own = spelt(unit);
  return ["", own, ...own.split(/(?=\/)/)].includes(spelt(typed));
}

/**
 * Reads a number as people type it, such as "$1,200.50/h" or "0,5". It may carry the field's `unit`, and no other.
 * An empty field has neither value nor error.
 */
export function readNumber(text: string, schema?: ZodType, unit = ""): { value?: number; error?: string } {
  if (text.trim() === "") return {};
  const [, before = "", spaced = "", after = ""] = PARTS.exec(text.trim()) ?? [];
  const bare = spaced.trim();
  if (AMBIGUOUS.test(bare)) return { error: `Write ${bare.replace(",", "")} or ${bare.replace(",", ".")}` };
  const ungrouped = SPACED.test(bare) ? bare.replace(/\s/g, "") : GROUPED.test(bare) ? bare.replaceAll(",", "") : bare;
  if (!NUMBER.test(ungrouped)) return { error: "Enter a number" };
  if (!isOwnUnit(before + after, unit)) return { error: `Enter a number, ${unit ? `in ${unit}` : "with no unit"}` };
  const value = Number(ungrouped.replace(",", "."));
  const issue = schema?.safeParse(value).error?.issues[0];
  if (!issue) return { value };
  if (issue.code === "too_small")
    return { error: `Enter ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}` };
  if (issue.code === "too_big") return { error: `Enter at most ${issue.maximum}` };
  return { error: Number.isFinite(value) ? "Enter a whole number" : "That number is too large" };
}

/** For a stored value: an empty field clears it if the schema allows null, and is otherwise an error. */
export function readEntry(text: string, schema?: ZodType, unit = ""): { value?: number | null; error?: string } {
  const reading = readNumber(text, schema, unit);
  if (reading.value !== undefined || reading.error) return reading;
  return schema?.safeParse(null).success ? { value: null } : { error: "Enter a number" };
}

export const numberText = (value: number | null | undefined) => (value == null ? "" : String(value));
