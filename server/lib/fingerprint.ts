import { createHash } from "node:crypto";

/** Whatever holds a digit, and the random names of temporary files. */
const PARTICULARS = /\/tmp\/[^\s'"]+|[\w.-]*\d[\w.-]*/g;

/** A code that two messages share when they differ only in numbers and ids. */
export function fingerprint(message: string): `text:${string}` {
  const shape = message.toLowerCase().replace(PARTICULARS, "#").replace(/\s+/g, " ").trim();
  return `text:${createHash("sha256").update(shape).digest("hex").slice(0, 12)}`;
}
