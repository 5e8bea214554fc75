import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { Uses } from "../../../core/fleet/services";
import { Refusal } from "../../../lib/errors";
import { batched, type Database, type Store } from "../../../store";
import { type Instance, type Log, logs, type SourceState } from "../../../store/schema";
import { advance } from "./intake";
import { toChunks, toLines } from "./lines";
import { isTaskLog, MANAGER_LOG } from "./protocol";
import { findLog } from "./read";
import { saveAddition } from "./save";
import { isOverBound, trim } from "./trim";

export const MAX_SOURCES = 32;
/** Roughly what a row and its index entries take, so that many tiny pushes are bounded too. */
const CHUNK_OVERHEAD_BYTES = 200;
/** A larger push shares no statement, which would hold up the small ones. */
const LARGEST_SHARED_BYTES = 64 * 1024;

export interface Output {
  source: string;
  data: Buffer | string;
  /** The bytes of this source that came before. Without it, `data` is taken as whole lines. */
  offset?: number;
}

type Owner = Pick<Instance, "id" | "bootId">;

const queues = new WeakMap<Database, Map<number, Promise<unknown>>>();

/** Stores output in an instance's or a task's log. Returns the offset that the source has reached. */
export function appendLog(services: Uses<"database" | "redact">, owner: Owner, output: Output): Promise<number | null> {
  const queue = queues.get(services.database) ?? new Map<number, Promise<unknown>>();
  queues.set(services.database, queue);
  // One write at a time for each log, with a pause between, so that a flood takes one turn among the other requests.
  const written = (queue.get(owner.id) ?? Promise.resolve()).then(() => write(services, owner, output));
  const turn: Promise<unknown> = written
    .catch(() => {})
    .then(() => yieldToOthers())
    .then(() => queue.get(owner.id) === turn && queue.delete(owner.id));
  queue.set(owner.id, turn);
  return written;
}

/** Each gives its new log, or none if another replica made it first. Many short tasks end together. */
const createLog = batched(async (db, ids: number[]) => {
  const owned = ids.map((id) => ({ id, instanceId: id > MANAGER_LOG ? id : null, taskId: isTaskLog(id) ? -id : null }));
  const made = await db.insert(logs).values(owned).onConflictDoNothing().returning();
  return ids.map((id) => made.find((log) => log.id === id));
});

async function openLog(store: Store, id: number): Promise<Log> {
  return (await findLog(store.db, id)) ?? (await createLog(store.db, id)) ?? openLog(store, id);
}

async function write(services: Uses<"redact">, owner: Owner, output: Output): Promise<number | null> {
  const { db, clock, redact } = services;
  const { source: name, offset } = output;
  const log = await openLog(services, owner.id);
  const known = log.sources.find((source) => source.name === name);
  // A task has a source for each attempt, and the manager names those.
  if (!known && !isTaskLog(log.id) && log.sources.length >= MAX_SOURCES) {
    throw new Refusal("BAD_REQUEST", `An instance may have ${MAX_SOURCES} log sources, and "${name}" is one more`);
  }
  const data = typeof output.data === "string" ? Buffer.from(output.data) : output.data;
  const fresh =
    offset === undefined
      ? { output: data, position: known?.position }
      : advance(known?.position, { data, offset, bootId: owner.bootId });
  if (!fresh || data.length === 0) return known?.position?.to ?? null;

  const at = clock.now().toISOString();
  const source: SourceState = { name, lines: 0, bytes: 0, dropped: 0, ...known, at, position: fresh.position };
  let { lastLine } = log;
  const chunks = toChunks(toLines(fresh.output, redact)).map((lines) => {
    const text = lines.join("\n");
    const bytes = Buffer.byteLength(text) + CHUNK_OVERHEAD_BYTES;
    lastLine += lines.length;
    source.lines += lines.length;
    source.bytes += bytes;
    return { lastLine, lines: lines.length, bytes, text };
  });
  const sources = known ? log.sources.map((each) => (each === known ? source : each)) : [...log.sources, source];

  const addition = { id: log.id, version: log.version, lastLine, sources, source: name, at, chunks };
  const save = data.length > LARGEST_SHARED_BYTES ? saveAddition.alone : saveAddition.together;
  // Another replica wrote first.
  if (!(await save(db, addition))) return write(services, owner, output);

  if (isOverBound(log.id, sources)) await trim(db, log.id);
  return source.position?.to ?? null;
}
