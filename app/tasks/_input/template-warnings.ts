import { quoted } from "@/app/_lib/delimited";
import { assignedIn, hasTypography, scanShell, TYPOGRAPHY } from "./shell-words";
import type { Table } from "./table";
import { linesInWords } from "./text";
import { isReserved, simplified } from "./variable-names";

/** As other tools write a column: {name}, {{ name }}, <name> or %name%. */
const PLACEHOLDERS = /(?<![${])\{\{?([^{}\n]+)\}\}?|<([\w ]+)>|%(\w+)%/g;
const ALWAYS_SET = /^(TASK_(ID|ATTEMPT|SLOT|DIR)$|(?!TASK_))/;
const LOOKS_LIKE_DATA = /^[-+]?[\d.,]+$|:\/\/|^\/|\w\.[a-z]\w{1,3}$/;

/** The variables that a command expects from its table. `given` names the workload's own. */
export function columnsWanted(template: string, given: string[]): string[] {
  const own = new Set([...assignedIn(template), ...given]);
  return scanShell(template).uses.flatMap(({ name }) => (own.has(name) || isReserved(name) ? [] : name));
}

/** Where a command and its table do not seem to fit. `given` names the workload's own variables. */
export function templateWarnings(template: string, { columns, rows }: Table, given: string[]): string[] {
  const { uses, hasOpenQuote } = scanShell(template);
  const own = new Set([...assignedIn(template), ...given]);
  const variables = new Set(columns.map(({ variable }) => variable));
  const columnLike = (name: string) =>
    columns.find(({ header, variable }) => header === name || simplified(variable) === simplified(name));
  const warnings = new Set<string>();

  if (hasOpenQuote) warnings.add("The command opens a quote that is never closed.");
  if (hasTypography(template)) warnings.add(`The command has ${TYPOGRAPHY}.`);
  for (const [text, ...names] of template.matchAll(PLACEHOLDERS)) {
    const column = columnLike(names.join("").trim());
    if (column) warnings.add(`${text} is not replaced. Write "$${column.variable}".`);
  }

  for (const { name, quoting, hasDefault } of new Map(uses.map((use) => [JSON.stringify(use), use])).values()) {
    if (!variables.has(name)) {
      if (own.has(name) || quoting === "single") continue;
      const like = columnLike(name);
      if (like) warnings.add(`$${name} is not a column. The column ${quoted(like.header)} is $${like.variable}.`);
      else if (!hasDefault && !(isReserved(name) && ALWAYS_SET.test(name)))
        warnings.add(`$${name} is not a column, so it is empty unless the image sets it.`);
      continue;
    }
    const where = (pattern: RegExp) => rows.filter(({ env }) => pattern.test(env[name] ?? ""));
    if (quoting === "single") warnings.add(`The shell does not fill in $${name} between single quotes.`);
    const split = quoting === "none" ? where(/[\s*?]/) : [];
    if (split.length > 0)
      warnings.add(`${linesInWords(split)}: $${name} has a space or a wildcard. Write "$${name}" to keep it whole.`);
    const empty = hasDefault ? [] : where(/^$/);
    if (empty.length > 0) warnings.add(`${linesInWords(empty)}: $${name} is empty.`);
    const errors = where(/^#(N\/A|[A-Z/0]+[!?])$/);
    if (errors[0]) warnings.add(`${linesInWords(errors)}: $${name} is the spreadsheet's error ${errors[0].env[name]}.`);
    const commas = where(/^-?\d+,\d+$/);
    if (commas[0])
      warnings.add(`${linesInWords(commas)}: $${name} is passed with its comma, as ${commas[0].env[name]}.`);
    const rounded = where(/^\d[.,]\d+E\+\d\d$/);
    if (rounded[0])
      warnings.add(
        `${linesInWords(rounded)}: $${name} is ${rounded[0].env[name]}, which a spreadsheet may have rounded.`,
      );
  }

  if (!uses.some(({ name }) => variables.has(name))) {
    const value = columns.find(({ header }) => LOOKS_LIKE_DATA.test(header));
    if (value)
      warnings.add(`${quoted(value.header)} is taken as a column's name. If it is a value, choose “No names”.`);
    if (template.trim() && warnings.size === 0)
      warnings.add("The command names no column. That is right only if its program reads the variables itself.");
  }
  return [...warnings];
}
