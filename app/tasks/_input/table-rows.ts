import { type DelimitedRow, splitDelimited } from "@/app/_lib/delimited";

/** Splits nothing, for a table of one column. */
export const NO_SEPARATOR = "\x1f";
export const SEPARATORS = { "\t": "Tab", ";": "Semicolon", ",": "Comma", "|": "Bar", [NO_SEPARATOR]: "None" };
export type Separator = keyof typeof SEPARATORS;

/** Excel's first line, which names the separator. */
const DECLARED = /^"?sep=([\t;,|])"?[\t;,| ]*(?=\n)/i;
/** How a file keeps Excel from dropping leading zeros. */
const TEXT_FORMULA = /^="([^"]*)"$/;
/** Under the header of a table that was typed, or printed by a program. */
const RULE = /^[-:+| ]*---[-:+| ]*$/;

export const declaredSeparator = (text: string) => DECLARED.exec(text)?.[1] as Separator | undefined;

/** The rows that hold anything. Spaces around a cell are dropped, and those inside its quotes are kept. */
export function filledRows(text: string, separator: Separator): DelimitedRow[] {
  const inCell = `[^${separator}\\n]`;
  const cells = new RegExp(`(?<!${inCell}) *("[^"]*(?:""[^"]*)*") *(?!${inCell})|${inCell}+`, "g");
  const tidy = text.replace(DECLARED, "").replace(cells, (cell, inQuotes) => inQuotes ?? cell.trim());
  return splitDelimited(tidy, separator)
    .filter((row) => row.badQuote || row.cells.some((cell) => cell.trim()))
    .filter((row, index) => index !== 1 || !row.cells.every((cell) => RULE.test(cell) || (!cell && separator === "|")))
    .map((row) => ({ ...row, cells: row.cells.map((cell) => cell.replace(TEXT_FORMULA, "$1")) }));
}

/** Up to its last filled cell. */
export const widthOf = ({ cells }: DelimitedRow) => cells.findLastIndex(Boolean) + 1;
