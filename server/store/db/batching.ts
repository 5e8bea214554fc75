import { setImmediate as nextTurn } from "node:timers/promises";
import type { Db } from "./database";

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
