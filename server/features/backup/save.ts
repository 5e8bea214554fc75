import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import type { Writable } from "node:stream";
import { messageOf, SetupError } from "../../lib/errors";
import { type Contents, readBackup } from "./format";

export const UNFINISHED_SUFFIX = ".unfinished";

/** The file appears under its name only once it has been read back whole and is on disk. It holds secrets. */
export async function saveBackup(file: string, write: (destination: Writable) => Promise<void>): Promise<Contents> {
  const unfinished = `${file}.${process.pid}${UNFINISHED_SUFFIX}`;
  let destination: Writable | undefined;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    const handle = await open(unfinished, "w", 0o600);
    destination = handle.createWriteStream();
    await write(destination);
    await sync(unfinished);
    const contents = await readBackup(unfinished);
    await rename(unfinished, file);
    await sync(dirname(file));
    return contents;
  } catch (error) {
    destination?.destroy();
    if (destination) await rm(unfinished, { force: true });
    throw error instanceof SetupError ? error : new SetupError(`${file} cannot be written: ${messageOf(error)}`);
  }
}

async function sync(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

/** A time in a file name. Such names sort by age. */
export function stamp(at: Date): string {
  return at.toISOString().replace(/[-:]|\.\d+/g, "");
}
