import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { z } from "zod";
import { messageOf, SetupError } from "../../lib/errors";

// A backup is gzipped JSON lines: a header, then `["table", {column: value}]` for each row, then a footer with the
// SHA-256 of all the lines before it.

export const FORMAT = { format: "vast-manager-backup", version: 1 } as const;
export const BACKUP_SUFFIX = ".jsonl.gz";

const BATCH_CHARACTERS = 1_000_000;

const anyVersion = z.object({ format: z.literal(FORMAT.format), version: z.number() });
const headerSchema = anyVersion.extend({
  createdAt: z.iso.datetime(),
  schemaVersion: z.int().min(1),
  installation: z.object({ id: z.string(), demo: z.boolean() }),
  /** Each table's columns. */
  tables: z.record(z.string(), z.array(z.string())),
  sequences: z.record(z.string(), z.int().min(0)),
});
export type Header = z.infer<typeof headerSchema>;

export interface Contents extends Header {
  rows: Record<string, number>;
}

/** Adds the footer. Each chunk that it is given is whole lines. */
export async function* sealed(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunks) {
    // JSON allows these two bare, but some line readers split at them.
    const text = chunk.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
    hash.update(text);
    yield text;
  }
  yield `${footer(hash.digest("hex"))}\n`;
}

const footer = (sha256: string) => JSON.stringify({ sha256 });

/**
 * Reads a backup to its end, and throws unless it is whole. `onRows` gets each batch as a JSON array of row lines,
 * as they were written, so that no number passes through a float.
 */
export async function readBackup(
  file: string,
  onRows?: (table: string, batch: string) => Promise<void>,
): Promise<Contents> {
  const hash = createHash("sha256");
  const batch = { table: "", lines: [] as string[], size: 0 };
  let contents: Contents | undefined;
  let whole = false;

  async function flush() {
    if (batch.lines.length > 0) await onRows?.(batch.table, `[${batch.lines.splice(0).join(",")}]`);
    Object.assign(batch, { lines: [], size: 0 });
  }

  for await (const line of linesOf(file)) {
    const table = /^\["(\w+)",/.exec(line)?.[1];
    if (!contents) contents = parseHeader(file, line);
    else if (whole) throw damaged(file, "there is more after its end");
    else if (table === undefined) {
      whole = line === footer(hash.copy().digest("hex"));
      if (!whole) throw damaged(file, "its checksum does not match");
    } else {
      if (table !== batch.table || batch.size > BATCH_CHARACTERS) await flush();
      contents.rows[table] = (contents.rows[table] ?? 0) + 1;
      batch.table = table;
      batch.lines.push(line);
      batch.size += line.length;
    }
    hash.update(`${line}\n`);
  }
  if (!contents || !whole) throw damaged(file, "it ends early");
  await flush();
  return contents;
}

async function* linesOf(file: string): AsyncGenerator<string> {
  // A failure of either stream reaches the reader through the last one.
  const input = pipeline(createReadStream(file), createGunzip(), () => {});
  try {
    yield* createInterface({ input });
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith("Z_")) {
      throw new SetupError(`${file} cannot be read: ${messageOf(error)}`);
    }
    throw new SetupError(`${file} is damaged, or is not a gzipped vast-manager backup (${messageOf(error)})`);
  } finally {
    input.destroy();
  }
}

function parseHeader(file: string, line: string): Contents {
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    json = null;
  }
  const version = anyVersion.safeParse(json).data?.version;
  if (version === undefined) throw new SetupError(`${file} is not a vast-manager backup`);
  if (version !== FORMAT.version) throw fromNewerVersion(file);
  const header = headerSchema.safeParse(json).data;
  if (!header) throw damaged(file, "its header is not valid");
  return { ...header, rows: Object.fromEntries(Object.keys(header.tables).map((table) => [table, 0])) };
}

export function fromNewerVersion(file: string): SetupError {
  return new SetupError(`${file} was made by a newer vast-manager. Upgrade this one first.`);
}

function damaged(file: string, how: string): SetupError {
  return new SetupError(`${file} is damaged: ${how}`);
}
