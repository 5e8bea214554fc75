import { setImmediate as nextTurn } from "node:timers/promises";
import { type SQL, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import { anyOf, type Db, rowsOf } from "./database";

const MAX_BATCH = 200;

interface Batch<Input, Output> {
  inputs: Input[];
  outputs: Promise<Output[]>;
  closed: boolean;
}

/**
 * Lets concurrent callers share one query. A batch takes inputs until the one before it has finished, so a lone caller
 * waits for no one, and a crowd pays for one round trip and one commit. `run` gives an output for each input, in order.
 */
export function batched<Input, Output>(run: (db: Db, inputs: Input[]) => Promise<Output[]>) {
  const latest = new WeakMap<Db, Batch<Input, Output>>();

  function openBatch(db: Db, previous: Promise<unknown> | undefined): Batch<Input, Output> {
    async function runInTurn() {
      await previous?.catch(() => {});
      // Requests that arrived together are all read before this turn of the event loop ends.
      await nextTurn();
      batch.closed = true;
      return run(db, batch.inputs);
    }
    const batch: Batch<Input, Output> = { inputs: [], outputs: runInTurn(), closed: false };
    latest.set(db, batch);
    return batch;
  }

  return async (db: Db, input: Input): Promise<Output> => {
    const last = latest.get(db);
    const batch = last && !last.closed && last.inputs.length < MAX_BATCH ? last : openBatch(db, last?.outputs);
    const index = batch.inputs.push(input) - 1;
    return (await batch.outputs)[index] as Output;
  };
}

/** What a statement needs to write several rows: them as JSON, each with its `place`, and the ids that it has locked. */
type Rows = { json: SQL; locked: SQL };

/**
 * `batched` for a guarded update of `table`, whose statement returns each `place` that it wrote. A batch passes over rows
 * that are locked, so it can neither deadlock nor hold up the rest. What was not written is tried again alone, and waits.
 */
export function batchedWrite<Input extends { id: number }>(
  table: PgTable,
  statement: (rows: Rows, inputs: Input[]) => SQL,
) {
  async function write(db: Db, inputs: Input[], locking: string) {
    const json = sql`${JSON.stringify(inputs.map((input, place) => ({ ...input, place })))}::text::jsonb`;
    const ids = anyOf(inputs.map(({ id }) => id));
    const locked = sql`any(array(select id from ${table} where id = ${ids} ${sql.raw(locking)}))`;
    const written = await rowsOf<{ place: number }>(db, statement({ json, locked }, inputs));
    const places = new Set(written.map(({ place }) => place));
    return inputs.map((_, place) => places.has(place));
  }
  const together = batched((db, inputs: Input[]) => write(db, inputs, "for no key update skip locked"));
  const alone = async (db: Db, input: Input) => (await write(db, [input], ""))[0] === true;
  return {
    alone,
    // One row that the database refuses fails the whole batch.
    together: async (db: Db, input: Input) => (await together(db, input).catch(() => false)) || alone(db, input),
  };
}
