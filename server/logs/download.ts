import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { READERS } from "../auth/roles";
import { Refusal } from "../errors";
import type { Feature } from "../feature";
import { getInstance } from "../fleet/instances";
import { describeIssues } from "../http/json";
import { rowId, searchText } from "../routers/inputs";
import type { Services } from "../services";
import { type LogFilter, MANAGER_LOG, matches } from "./protocol";
import { sourceName } from "./push";
import { describeSources, findLog, scanLog } from "./read";

export const logSelection = z.object({ id: rowId, source: sourceName.optional(), search: searchText.optional() });

async function* asText({ db, redact }: Services, id: number, filter: LogFilter) {
  const log = await findLog(db, id);
  if (!log) return;
  for await (const lines of scanLog(db, log, filter, "oldest")) {
    yield lines.map(({ at, source, text }) => `${at} [${source}] ${text}\n`).join("");
  }
  for (const [index, { name: source, unfinished: text }] of describeSources(log, redact).entries()) {
    if (text && matches({ source, text }, filter)) yield `${log.sources[index]?.at} [${source}] ${text}\n`;
  }
}

export const logDownload: Feature = (services) => ({
  routes: {
    async "GET /api/logs/download"(request, response, url) {
      await services.access.requirePerson(request, READERS);
      const input = logSelection.safeParse(Object.fromEntries([...url.searchParams].filter(([, value]) => value)));
      if (!input.success) throw new Refusal("BAD_REQUEST", describeIssues(input.error));
      const { id, ...filter } = input.data;
      if (id !== MANAGER_LOG) await getInstance(services.db, id);

      const name = [id === MANAGER_LOG ? "manager" : `instance-${id}`, filter.source?.replace(/[^\w-]/g, "_")];
      response.writeHead(200, {
        "content-type": "text/plain; charset=utf-8",
        "content-disposition": `attachment; filename="${name.filter(Boolean).join("-")}.log"`,
        "cache-control": "no-store",
      });
      await pipeline(asText(services, id, filter), response);
    },
  },
});
