import { createReadStream } from "node:fs";
import { messageOf } from "../../lib/errors";
import { CommandFailure } from "../remote/failures";

export const nameOfFile = (file: string) => (file === "-" ? "Standard input" : file);

/** A file in UTF-8, or in UTF-16 with its mark as PowerShell writes it, or standard input for `-`. */
export async function readText(file: string, mostMib: number): Promise<string> {
  const name = nameOfFile(file);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > mostMib * 2 ** 20) throw new Error(`it is over ${mostMib} MiB`);
    }
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw new CommandFailure(`${name} cannot be read: ${isMissing ? "there is no such file" : messageOf(error)}`);
  }
  const text = (await import("@exodus/bytes/encoding-lite.js")).legacyHookDecode(Buffer.concat(chunks));
  const broken = text.search(/[\0\ufffd]/);
  if (broken < 0) return text;
  const line = text.slice(0, broken).split("\n").length;
  throw new CommandFailure(`${name}, line ${line}: this is not UTF-8 text. Save the file as UTF-8.`);
}
