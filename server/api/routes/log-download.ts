import { pipeline } from "node:stream/promises";
import { z } from "zod";
import type { Services } from "../../cli/wiring/services";
import type { Feature } from "../../features/feature";
import { type LogFilter, MANAGER_LOG, matches } from "../../features/workers/logs/protocol";
import { sourceName } from "../../features/workers/logs/push";
import { describeSources, findLog, scanLog } from "../../features/workers/logs/read";
import { Refusal } from "../../lib/errors";
import { rowId, searchText } from "../../lib/inputs";
import { getInstance } from "../../store/instances/read";
import { READERS } from "../../store/shapes/roles";
import { describeIssues } from "../http/json";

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
