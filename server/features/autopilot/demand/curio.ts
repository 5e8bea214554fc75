import postgres from "postgres";
import { withTimeout } from "../../../lib/timeout";
import { urlsByHost, withoutClientParameters } from "./curio-url";

export interface CurioSource {
  url: string;
  schema: string;
  taskNames: string[];
}

const TIMEOUT_SECONDS = 10;
const LEAST_CONNECT_SECONDS = 2;
/** Machines report once a minute, but a dead one's tasks look owned for ten. */
const OWNER_SILENCE_MINUTES = 3;

/** Counts proving tasks in Curio's database. A task whose owner has gone quiet is waiting, not running. */
export function readCurioDemand(source: CurioSource, signal?: AbortSignal) {
  return withTimeout(TIMEOUT_SECONDS * 1000, signal, (giveUp) => countTasks(source, giveUp));
}

async function countTasks({ url, schema, taskNames }: CurioSource, giveUp: AbortSignal) {
  // A host that does not answer must leave time for the next.
  const connect_timeout = Math.max(LEAST_CONNECT_SECONDS, TIMEOUT_SECONDS / urlsByHost(url).length);
  const sql = postgres(withoutClientParameters(url), { max: 1, connect_timeout, prepare: false, onnotice: () => {} });
  const hangUp = () => sql.end({ timeout: 0 });
  giveUp.addEventListener("abort", hangUp);
  try {
    const [counts] = await sql.begin(
      "read only",
      (tx) => tx<{ total: number; running: number }[]>`
        select count(*)::int as total, count(machine.id)::int as running
        from ${tx(schema)}.harmony_task task
        left join ${tx(schema)}.harmony_machines machine on machine.id = task.owner_id
          and machine.last_contact > current_timestamp - ${OWNER_SILENCE_MINUTES} * interval '1 minute'
        where task.name in ${tx(taskNames)}`,
    );
    const { total = 0, running = 0 } = counts ?? {};
    return { queued: total - running, running };
  } catch (error) {
    throw giveUp.aborted ? giveUp.reason : error;
  } finally {
    await hangUp();
  }
}
