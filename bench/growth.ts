import { sql } from "drizzle-orm";
import { readSummary } from "../server/core/fleet/read-summary";
import { readEvents } from "../server/store";
import { virtualClock } from "../test/support/clock";
import { spread } from "./figures";
import { addRunning, withDatabase } from "./in-process";
import type { DatabaseKind } from "./rig";

const EVENTS_PER_INSTANCE = 20;

async function medianMs(read: () => Promise<unknown>) {
  const times = [];
  for (let round = 0; round < 9; round++) {
    const startedAt = performance.now();
    await read();
    times.push(10 * (performance.now() - startedAt));
  }
  return spread(times.slice(2)).median / 10;
}

/** The reads that grow with the fleet. A search that finds nothing has read every event. */
export function readTimes(kind: DatabaseKind, size: number) {
  return withDatabase(kind, async ({ db }) => {
    const clock = virtualClock();
    await addRunning(db, size, clock.now(), (index) => index);
    await db.execute(sql`
      insert into events (at, type, actor, instance_id, data)
      select now(), 'transition', 'worker', id, jsonb_build_object('instanceId', id, 'workload', 'prover',
        'from', 'params_done', 'to', 'bench_done', 'reason', 'Benchmark passed: ' || round || '/h; 10/h is needed')
      from generate_series(1, ${EVENTS_PER_INSTANCE}::integer) as round, instances order by round, id`);
    await db.execute(sql`vacuum analyze`);
    const search = (search: string) => medianMs(() => readEvents(db, { search, latest: true, limit: 100 }));
    return {
      summary: await medianMs(() => readSummary({ db, clock })),
      searchOfMany: await search("benchmark passed"),
      searchOfInstance: await search("#12"),
      searchOfNone: await search("out of memory"),
    };
  });
}
