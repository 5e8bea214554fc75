import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { getTask } from "../../features/tasks/read";
import { isTaskLog, MANAGER_LOG } from "../../features/workers/logs/protocol";
import { sourceName } from "../../features/workers/logs/push";
import { logAsText } from "../../features/workers/logs/read";
import { logId, parseQuery, searchText } from "../../lib/inputs";
import type { Store } from "../../store";
import { getInstance } from "../../store/instances";
import { READERS } from "../../store/shapes/roles";
import { requireOwn } from "../auth/scope";
import { beginDownload } from "../http/bodies";
import type { Serve } from "../http/handlers";

export const logSelection = z.object({ id: logId, source: sourceName.optional(), search: searchText.optional() });

/** What a log is of, for a file's name. Throws a Refusal if there is no such thing. */
export async function ownerOfLog(store: Store, id: number): Promise<string> {
  if (id === MANAGER_LOG) return "manager";
  return isTaskLog(id) ? `task-${(await getTask(store, -id)).id}` : `instance-${(await getInstance(store.db, id)).id}`;
}

export const logDownload: Serve = (services, access) => ({
  routes: {
    async "GET /api/logs/download"(request, response, url) {
      const { scope } = await access.requireScoped(request, READERS);
      const { id, ...filter } = parseQuery(logSelection, url);
      await requireOwn(services.db, scope, { id: "log" }, { id });
      const name = [await ownerOfLog(services, id), filter.source?.replace(/[^\w-]/g, "_")];
      beginDownload(response, "text/plain", `${name.filter(Boolean).join("-")}.log`);
      await pipeline(logAsText(services, id, filter), response);
    },
  },
});
