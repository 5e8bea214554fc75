import type { ZodType } from "zod";

const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
/** A thousand and a quarter in one country, one and a quarter in the next. */
const AMBIGUOUS = /^[1-9]\d{0,2},\d{3}$/;
const GROUPED = /^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;

/** Reads a number as people type it, such as "$1,200.50/h" or "0,5". An empty field has neither value nor error. */
export function readNumber(text: string, schema?: ZodType): { value?: number; error?: string } {
  const bare = text.replace(/\s/g, "").replace(/^\$|(%|\/h)$/g, "");
  if (bare === "") return {};
  if (AMBIGUOUS.test(bare)) return { error: `Write ${bare.replace(",", "")} or ${bare.replace(",", ".")}` };
  const ungrouped = GROUPED.test(bare) ? bare.replaceAll(",", "") : bare;
  if (!NUMBER.test(ungrouped)) return { error: "Enter a number, with no unit" };
  const value = Number(ungrouped.replace(",", "."));
  const issue = schema?.safeParse(value).error?.issues[0];
  if (!issue) return { value };
  if (issue.code === "too_small")
    return { error: `Enter ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}` };
  if (issue.code === "too_big") return { error: `Enter at most ${issue.maximum}` };
  return { error: Number.isFinite(value) ? "Enter a whole number" : "That number is too large" };
}

/** For a stored value: an empty field clears it if the schema allows null, and is otherwise an error. */
export function readEntry(text: string, schema?: ZodType): { value?: number | null; error?: string } {
  const reading = readNumber(text, schema);
  if (reading.value !== undefined || reading.error) return reading;
  return schema?.safeParse(null).success ? { value: null } : { error: "Enter a number" };
}

export const numberText = (value: number | null | undefined) => (value == null ? "" : String(value));
