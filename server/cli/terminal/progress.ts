import { printable } from "./output";

let shown: string | undefined;
let isLineOpen = false;

/** A line on standard error that stays. */
export function note(text: string): void {
  endProgress();
  process.stderr.write(`${text.split("\n").map(printable).join("\n")}\n`);
}

/** Says what is being waited for: on a terminal in one line that changes, and elsewhere in a line for each change. */
export function progress(text: string): void {
  if (text === shown) return;
  if (process.stderr.isTTY) {
    process.stderr.write(`\r\x1b[K${printable(text).slice(0, (process.stderr.columns || 80) - 1)}`);
    isLineOpen = true;
  } else {
    note(text);
  }
  shown = text;
}

export function endProgress(): void {
  if (isLineOpen) process.stderr.write("\r\x1b[K");
  isLineOpen = false;
  shown = undefined;
}
