import { createInterface } from "node:readline";

/** Gives the trimmed answer, or "" once the input has ended. */
export type Prompt = (question: string) => Promise<string>;

/** Asks on standard error, so that `--json` keeps standard output to itself. */
export const askOnTerminal: Prompt = async (question) => {
  process.stderr.write(question);
  if (process.stdin.readableEnded) return "";
  // Without raw mode, Ctrl+C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false });
  try {
    for await (const line of lines) return line.trim();
    return "";
  } finally {
    lines.close();
    if (!process.stdin.isTTY) process.stderr.write("\n");
  }
};
