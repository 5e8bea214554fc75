import { plainLines, Unreadable } from "@/app/_lib/delimited";
import { formatNumber } from "@/app/_lib/format";

/** Around text that was copied from a chat or a README. */
const FENCED = /^(\s*)```\w*(\n[\s\S]*\n)```\s*$/;

/** A character that was lost in decoding would reach a task as a wrong file name or prompt, so it is refused. */
export function readableText(input: string): string {
  if (input.includes("\0")) throw new Unreadable("This is not UTF-8 text. Save it as CSV UTF-8, or paste it.");
  const text = plainLines(input).replace(FENCED, "$1$2");
  const lost = text.indexOf("\ufffd");
  if (lost < 0) return text;
  const line = text.slice(0, lost).split("\n").length;
  throw new Unreadable(`Line ${line} has a character that is not UTF-8. Save the file as CSV UTF-8, or paste it.`);
}

/** "Line 4", or "Line 4 and 12 more". */
export const linesInWords = ([first, ...rest]: { line: number }[]) =>
  `Line ${first?.line}${rest.length > 0 ? ` and ${formatNumber(rest.length)} more` : ""}`;

/** What was read, or why it could not be. */
export function attempt<Value>(read: () => Value): { value?: Value; error?: string } {
  try {
    return { value: read() };
  } catch (error) {
    if (error instanceof Unreadable) return { error: error.message };
    throw error;
  }
}
