import { sql } from "drizzle-orm";
import { batchedWrite } from "../../../store";
import { type Log, logs } from "../../../store/schema";

/** New lines of one source, and the log as they leave it. `version` is the one that it was read at. */
interface Addition extends Pick<Log, "id" | "version" | "lastLine" | "sources"> {
  source: string;
  at: string;
  chunks: { lastLine: number; lines: number; bytes: number; text: string }[];
}

/** One statement, so that an offset is never saved without its lines. */
export const saveAddition = batchedWrite<Addition>(
  logs,
  ({ json, locked }) => sql`
    with saved as (
      update logs set version = logs.version + 1, last_line = added."lastLine", sources = added.sources
      from jsonb_to_recordset(${json}) as added(
        place integer, id integer, version integer, "lastLine" bigint, sources jsonb, source text, at timestamptz, chunks jsonb)
      where logs.id = ${locked} and logs.id = added.id and logs.version = added.version
      returning place, logs.id, source, at, chunks
    ), inserted as (
      insert into log_chunks (log_id, source, at, last_line, lines, bytes, text)
      select id, source, at, chunk.* from saved,
        jsonb_to_recordset(chunks) as chunk("lastLine" bigint, lines integer, bytes integer, text text)
    )
    select place from saved`,
);
