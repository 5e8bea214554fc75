import { stripVTControlCharacters } from "node:util";

export const MAX_LINE_LENGTH = 16_384;
const CHUNK_LENGTH = 64 * 1024;
const CHUNK_LINES = 1_000;

/** Control characters other than tab, newline and carriage return, and the marks that reorder text on screen. */
const UNPRINTABLE = /[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Terminal output as plain lines. Secrets are masked after the colour codes that could split them are gone. */
export function toLines(output: Buffer, redact: (text: string) => string): string[] {
  const text = redact(stripVTControlCharacters(output.toString()).replace(UNPRINTABLE, ""));
  const lines = text.split("\n");
  if (lines.at(-1) === "") lines.pop();
  return lines.flatMap((line) => wrap(lastFrame(line)));
}

/** A progress bar redraws its line after each carriage return. */
function lastFrame(line: string): string {
  return line.includes("\r") ? (line.split("\r").findLast(Boolean) ?? "") : line;
}

const PIECE = new RegExp(`.{1,${MAX_LINE_LENGTH}}`, "gsu");

function wrap(line: string): string | string[] {
  return line.length > MAX_LINE_LENGTH ? (line.match(PIECE) ?? []) : line;
}

/** Groups lines into pieces small enough to read back one at a time. */
export function toChunks(lines: string[]): string[][] {
  const chunks: string[][] = [];
  let length = 0;
  for (const line of lines) {
    const open = chunks.at(-1);
    if (open && open.length < CHUNK_LINES && length < CHUNK_LENGTH) open.push(line);
    else {
      chunks.push([line]);
      length = 0;
    }
    length += line.length;
  }
  return chunks;
}
