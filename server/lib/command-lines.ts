const CONTINUED = /(?<!\\)(\\\\)*(\\|&&|\|)$/;

/** One command a line. A line that ends in a backslash, `&&` or `|` goes on in the next, as it does in a shell. */
export function splitCommandLines(lines: string) {
  const commands: { line: number; command: string }[] = [];
  let comments = 0;
  let unfinished: (typeof commands)[number] | undefined;
  for (const [index, typed] of lines.split("\n").entries()) {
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
  return { commands, comments };
}
