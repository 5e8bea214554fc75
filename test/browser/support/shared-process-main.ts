import { EventEmitter, on } from "node:events";
import { rm } from "node:fs/promises";
import { sql } from "drizzle-orm";
import { readConfig } from "../../../server/cli/wiring/config";
import { startManager } from "../../../server/cli/wiring/manager";
import { openDatabase } from "../../../server/store/db/open";
import { findPlace } from "./manager";

const EMPTY_EVERYTHING = sql.raw(`do $$ begin
  execute (select format('truncate %s restart identity', string_agg(quote_ident(tablename), ', '))
    from pg_tables where schemaname = 'public');
end $$`);

process.on("disconnect", () => process.exit());
const requests = on(process, "message");
const database = await openDatabase(readConfig(JSON.parse(process.argv[2])));

// A listener cannot be taken off the database, so each channel gets one, which passes its notices on.
const channels = new Set();
const notices = new EventEmitter();
async function listen(channel, onNotify) {
  notices.on(channel, onNotify);
  if (channels.has(channel)) return;
  channels.add(channel);
  const passOn = (payload) => notices.emit(channel, payload);
  await database.listen(channel, passOn, () => {});
}

async function start(options) {
  await database.db.execute(EMPTY_EVERYTHING);
  const { url, dataDir, variables } = await findPlace(options);
  const manager = await startManager({
    config: readConfig(variables),
    pages: "built",
    database: { ...database, listen },
  });
  async function close() {
    await manager.close();
    notices.removeAllListeners();
    await rm(dataDir, { recursive: true, force: true });
  }
  return { url, close };
}

let running;
for await (const [{ options }] of requests) {
  await running?.close();
  running = options && (await start(options));
  process.send({ url: running?.url });
}
