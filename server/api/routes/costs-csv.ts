import { exportCosts } from "../../features/costs/export";
import { periodInput, periodOf } from "../../features/costs/period";
import { parseQuery } from "../../lib/inputs";
import { READERS } from "../../store/shapes/roles";
import { requireOwn } from "../auth/scope";
import { beginDownload } from "../http/bodies";
import type { Serve } from "../http/handlers";

export const costsCsv: Serve = ({ db, clock }, access) => ({
  routes: {
    async "GET /api/costs.csv"(request, response, url) {
      const { scope } = await access.requireScoped(request, READERS);
      const period = periodOf(parseQuery(periodInput, url), clock.now(), scope);
      await requireOwn(db, scope, { workload: "workload" }, period);
      beginDownload(response, "text/csv", `costs-${period.from}-to-${period.to}.csv`);
      await exportCosts(db, period, response);
    },
  },
});
