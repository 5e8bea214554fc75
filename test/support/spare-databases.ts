import { openAsBlob } from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { wrapEmbedded } from "../../server/store/db/embedded";
import { backendOf } from "../../server/store/db/pglite-backend";
import { openPostgres } from "../../server/store/db/postgres";
import { createPostgresDatabase, POSTGRES_URL } from "./postgres";

// Deleting is quicker, but leaves pages that every later scan would read.
const EMPTY_EVERYTHING = `do $$ declare name regclass; bytes bigint; begin
  set local session_replication_role = replica;
  for name, bytes in select oid, pg_relation_size(oid) from pg_class where relnamespace = 'public'::regnamespace and relkind = 'r' loop
    if bytes > 100000 then execute format('truncate %s cascade', name);
    elsif bytes > 0 then execute format('delete from %s', name); end if;
  end loop;
  perform setval(seqrelid, seqstart, false) from pg_sequence join pg_class on oid = seqrelid where relnamespace = 'public'::regnamespace;
end $$`;

// Making a database takes far longer than most tests, so each is emptied and used again.
const spare = [];

async function open({ url, blankArchive }) {
  if (!url) {
    // On this thread, which is quicker for a test that waits for each statement.
    const database = await wrapEmbedded(
      backendOf(await PGlite.create({ loadDataDir: await openAsBlob(blankArchive) })),
    );
    const { listen, exec } = database.db.$client;
    // Past drizzle, where a `do` block would discard the prepared statements.
    return { ...database, subscribe: listen, empty: () => exec(EMPTY_EVERYTHING) };
  }
  const database = await openPostgres(url);
  const subscribe = async (channel, onNotify, onReconnect) =>
    (await database.db.$client.listen(channel, onNotify, onReconnect, () => {})).unlisten;
  return { ...database, url, subscribe, empty: () => database.db.execute(EMPTY_EVERYTHING) };
}

/** Closing it gives it back. On PostgreSQL its name starts with `run`, by which the caller drops it in the end. */
export async function borrowDatabase({ run, blankArchive }) {
  const database = spare.pop() ?? (await open(POSTGRES_URL ? await createPostgresDatabase(run) : { blankArchive }));
  await database.empty();
  const listeners = [];
  let hasClaimed = false;
  return {
    ...database,
    listen: async (...listener) => void listeners.push(await database.subscribe(...listener)),
    // Through the pool: a leader's session that outlived its manager would make a restore refuse.
    ping: () => database.db.execute("select 1"),
    claimLeadership() {
      hasClaimed = true;
      return database.claimLeadership();
    },
    async close() {
      for (const unlisten of listeners) await unlisten();
      // Only the end of its session frees a leader's lock.
      spare.push(POSTGRES_URL && hasClaimed ? await database.close().then(() => open(database)) : database);
    },
  };
}
