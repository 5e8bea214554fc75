import type postgres from "postgres";
import { only } from "./database";

/** The first with `idle_session_timeout`, which is what frees the lock of a frozen leader. */
export const OLDEST_POSTGRES = 14;

async function describeSession(session: postgres.Sql) {
  // Not a prepared statement, which pooling by transaction would lose.
  return only(
    await session<{ pid: number; version: number }[]>`
      select pg_backend_pid() as pid, current_setting('server_version_num')::int as version`.simple(),
  );
}

/** Why the manager cannot run on this server, or null if it can. It takes two separate connections to it. */
export async function serverProblem(session: postgres.Sql, another: postgres.Sql): Promise<string | null> {
  const first = await describeSession(session);
  const major = Math.floor(first.version / 10_000);
  if (major < OLDEST_POSTGRES) return `it is PostgreSQL ${major}, and ${OLDEST_POSTGRES} or later is needed`;

  // Such a pooler either lends one server connection to both, or moves a session to another.
  const [other, again] = [await describeSession(another), await describeSession(session)];
  if (other.pid !== first.pid && again.pid === first.pid) return null;
  return "it is pooled by transaction, which would let two replicas lead at once. Connect directly, or set pool_mode = session";
}
