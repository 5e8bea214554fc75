import { PGlite } from "@electric-sql/pglite";
import { sql } from "drizzle-orm";
import { wrapEmbedded } from "../../server/store/db/embedded";
import { openPostgres } from "../../server/store/db/postgres";
import { createPostgresDatabase, POSTGRES_URL } from "./postgres";

const EMPTY_EVERYTHING = sql.raw(`do $$ declare name text; begin
  set local session_replication_role = replica;
  for name in select tablename from pg_tables where schemaname = 'public' loop execute format('delete from %I', name); end loop;
  for name in select sequencename from pg_sequences where schemaname = 'public' loop execute format('alter sequence %I restart', name); end loop;
end $$`);

// Starting the embedded database takes seconds, so a test file empties one and uses it again.
const spare = [];

/** An empty, migrated database: on PostgreSQL if TEST_DATABASE_URL is set, else embedded. */
export async function emptyDatabase() {
  if (POSTGRES_URL) {
    const { url, drop } = await createPostgresDatabase();
    const database = await openPostgres(url);
    return { ...database, url, close: () => database.close().then(drop) };
  }

  const client = spare.pop() ?? (await PGlite.create());
  const database = await wrapEmbedded(client);
  await database.db.execute(EMPTY_EVERYTHING);
  const listeners = [];
  return {
    ...database,
    async listen(channel, onNotify) {
      listeners.push(await client.listen(channel, onNotify));
    },
    async close() {
      for (const unlisten of listeners) await unlisten();
      spare.push(client);
    },
  };
}
