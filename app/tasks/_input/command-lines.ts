import { plural } from "@/app/_lib/format";
import { hasTypography, scanShell, TYPOGRAPHY } from "./shell-words";
import { linesInWords, readableText } from "./text";

const CONTINUED = /(?<!\\)(\\\\)*(\\|&&|\|)$/;
const OPENS_BLOCK = /(^|[;\s])(do|then|\{)$|(?<![<(])<<-?\s*['"]?[A-Za-z]|^```/;

/** One command a line. A line that ends in a backslash, `&&` or `|` goes on in the next, as it does in a shell. */
export function readCommandLines(input: string) {
  const commands: { line: number; command: string }[] = [];
  let comments = 0;
  let unfinished: (typeof commands)[number] | undefined;
  for (const [index, typed] of readableText(input).split("\n").entries()) {
    const text = typed.trim();
    if (!text) unfinished = undefined;
    else if (!unfinished && text.startsWith("#")) comments++;
    else {
      const task = unfinished ?? { line: index + 1, command: text };
      if (unfinished) task.command += `\n${typed.trimEnd()}`;
      else commands.push(task);
      unfinished = CONTINUED.test(text) ? task : undefined;
    }
  }

  const notes = comments > 0 ? [`Left out ${plural(comments, "comment line")}.`] : [];
  const open = commands.filter(({ command }) => scanShell(command).hasOpenQuote);
  if (open.length > 0) notes.push(`${linesInWords(open)}: a quote is never closed. Each line is a task of its own.`);
  const blocks = commands.filter(({ command }) => OPENS_BLOCK.test(command));
  if (blocks.length > 0) notes.push(`${linesInWords(blocks)}: a block seems to begin. Each line is a task of its own.`);
  const typeset = commands.filter(({ command }) => hasTypography(command));
  if (typeset.length > 0) notes.push(`${linesInWords(typeset)}: ${TYPOGRAPHY}.`);
  return { commands, notes };
}
