import { z } from "zod";
import { detailOf } from "../../lib/inputs";
import { nearMiss } from "../../lib/near-miss";
import type { FleetDocument, Problem } from "./document";
import { type FleetFile, fleetFile } from "./schema";
import { keyOf } from "./secrets";
import { isBranch, mapLeaves, type Path, valueAt } from "./tree";

const TRUTHS = new Map([
  ...["true", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "no", "off"].map((word) => [word, false] as const),
]);
const KINDS: Record<string, string> = {
  string: "text",
  number: "a number, such as 1.5",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map of names and values, indented below it",
  record: "a map of names and values, indented below it",
};

/** Never with the value, which may be a secret. */
const inWords: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_type") {
    return issue.input === undefined ? "is needed" : `must be ${KINDS[issue.expected] ?? issue.expected}`;
  }
  if (issue.code !== "unrecognized_keys") return;
  const meant = nearMiss(issue.keys[0] ?? "", issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : []);
  return `there is no such field${meant ? `. Did you mean ${meant}?` : ""}`;
};

function toProblem(issue: z.core.$ZodIssue): Problem {
  const path = issue.path as Path;
  if (issue.code === "unrecognized_keys") return { path: [...path, ...issue.keys.slice(0, 1)], message: issue.message };
  return { path, message: detailOf(issue) };
}

/** YAML guesses a value's type by its looks, and a variable is always text. The field knows better. */
function asExpected(expected: string | undefined, value: unknown, written: unknown): unknown {
  if (expected === "string") return value === null ? value : written;
  if (typeof value !== "string") return value;
  const text = value.trim().toLowerCase();
  if (expected === "boolean") return TRUTHS.get(text) ?? value;
  return expected === "number" && /^\$?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text.replace("$", "")) : value;
}

/** Names match in any case, so two of them could quietly be one. */
function twins(values: unknown): Problem[] {
  return ["workloads", "alerts"].flatMap((section) => {
    const entries = valueAt(values, [section]);
    const names = isBranch(entries) ? Object.keys(entries) : [];
    const firsts = new Map(names.toReversed().map((name) => [name.trim().toLowerCase(), name]));
    const later = names.filter((name) => firsts.get(name.trim().toLowerCase()) !== name);
    return later.map((name) => ({ path: [section, name], message: "this name is given twice, in another case" }));
  });
}

export function checkFile(document: FleetDocument, values: unknown): FleetFile {
  if (!isBranch(values) || Array.isArray(values)) {
    const message = `the file ${values === null ? "is empty" : "is not a map"}. It takes settings, workloads and alerts`;
    throw document.refusal([{ path: [], message }]);
  }
  const mistyped = (fleetFile.safeParse(values).error?.issues ?? []).filter((issue) => issue.code === "invalid_type");
  const expected = new Map(mistyped.map((issue) => [keyOf(issue.path as Path), issue.expected]));
  const typed = mapLeaves(values, (value, path) =>
    asExpected(expected.get(keyOf(path)), value, valueAt(document.written, path)),
  );
  const { data, error } = fleetFile.safeParse(typed, { error: inWords });
  const problems = [...(error?.issues.map(toProblem) ?? []), ...twins(values)];
  if (!data || problems.length > 0) throw document.refusal(problems);
  return data;
}
