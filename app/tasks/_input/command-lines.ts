import { plural } from "@/app/_lib/format";
import { splitCommandLines } from "@/server/lib/command-lines";
import { hasTypography, scanShell, TYPOGRAPHY } from "./shell-words";
import { linesInWords, readableText } from "./text";

const OPENS_BLOCK = /(^|[;\s])(do|then|\{)$|(?<![<(])<<-?\s*['"]?[A-Za-z]|^```/;

/** The commands, with notes on what may not be meant. */
export function readCommandLines(input: string) {
  const { commands, comments } = splitCommandLines(readableText(input));
  const notes = comments > 0 ? [`Left out ${plural(comments, "comment line")}.`] : [];
  const open = commands.filter(({ command }) => scanShell(command).hasOpenQuote);
  if (open.length > 0) notes.push(`${linesInWords(open)}: a quote is never closed. Each line is a task of its own.`);
  const blocks = commands.filter(({ command }) => OPENS_BLOCK.test(command));
  if (blocks.length > 0) notes.push(`${linesInWords(blocks)}: a block seems to begin. Each line is a task of its own.`);
  const typeset = commands.filter(({ command }) => hasTypography(command));
  if (typeset.length > 0) notes.push(`${linesInWords(typeset)}: ${TYPOGRAPHY}.`);
  return { commands, notes };
}
