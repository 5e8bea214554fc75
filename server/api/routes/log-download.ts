import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { MANAGER_LOG } from "../../features/workers/logs/protocol";
import { sourceName } from "../../features/workers/logs/push";
import { logAsText } from "../../features/workers/logs/read";
import { parseQuery, rowId, searchText } from "../../lib/inputs";
import { getInstance } from "../../store/instances";
import { READERS } from "../../store/shapes/roles";
import { beginDownload } from "../http/bodies";
import type { Serve } from "../http/handlers";

export const logSelection = z.object({ id: rowId, source: sourceName.optional(), search: searchText.optional() });

export const logDownload: Serve = (services, access) => ({
  routes: {
    async "GET /api/logs/download"(request, response, url) {
      await access.requirePerson(request, READERS);
      const { id, ...filter } = parseQuery(logSelection, url);
      if (id !== MANAGER_LOG) await getInstance(services.db, id);

      const name = [id === MANAGER_LOG ? "manager" : `instance-${id}`, filter.source?.replace(/[^\w-]/g, "_")];
      beginDownload(response, "text/plain", `${name.filter(Boolean).join("-")}.log`);
      await pipeline(logAsText(services, id, filter), response);
    },
  },
});
