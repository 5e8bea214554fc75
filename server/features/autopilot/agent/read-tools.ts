import { z } from "zod";
import { readScopedStatus } from "../../../core/fleet/scoped-status";
import type { Services, Uses } from "../../../core/fleet/services";
import { summarize } from "../../../core/fleet/summary";
import { listInstances } from "../../../core/fleet/view";
import { bestOffers } from "../../../core/market/best";
import { hardwareName } from "../../../core/market/estimate";
import { searchOffers } from "../../../core/market/offers";
import { getWorkload, listWorkloads } from "../../../core/workloads/workloads";
import { isInScope, readSettings, type Scope } from "../../../store";
import { costOutlook } from "../../costs/outlook";
import { periodOf } from "../../costs/period";
import { costReport } from "../../costs/report";
import { readDemand } from "../demand/demand";
import { toCandidates } from "../scaler/candidates";
import { readSituation } from "../scaler/situation";
import { scalerStatus } from "../scaler/status";
import { clip } from "./tokens";
import { type ReadTool, readTool } from "./tool-types";

const RESULT_TOKENS = 3_000;
const INSTANCES_PER_PAGE = 20;
const OFFERS_SHOWN = 10;
const ofWorkload = z.object({ workload: z.string().trim().max(64) });

/** JSON with nothing that wastes tokens, and no secret. */
export function forModel({ redact }: Pick<Services, "redact">, value: unknown, tokens = RESULT_TOKENS): string {
  const json = JSON.stringify(value, (_, field) => {
    if (typeof field === "string") return redact(field);
    return typeof field === "number" && !Number.isInteger(field) ? Number(field.toPrecision(4)) : (field ?? undefined);
  });
  return clip(json, tokens);
}

export function createReadTools(
  services: Uses<"config" | "installationId" | "market">,
  scope: Scope = null,
): Record<string, ReadTool> {
  const { db } = services;
  // Each takes at most a workload, and narrows the rest to the scope.
  const reader = <Schema extends z.ZodObject>(
    description: string,
    inputSchema: Schema,
    read: ReadTool<Schema>["read"],
  ) => readTool({ description, inputSchema, read, scoped: { workload: "workload" } });

  return {
    read_fleet: reader(
      "The workloads, open problems, and a page of instances: live ones first, then those killed in the last day.",
      z.object({ workload: z.string().trim().max(64).optional(), page: z.number().int().min(1).optional() }),
      async ({ workload, page = 1 }) => {
        const name = workload && (await getWorkload(db, workload)).name;
        const all = (await listInstances(services, scope)).filter((row) => !name || row.workload === name);
        const sorted = all.toSorted(
          (a, b) => Number(a.state === "killed") - Number(b.state === "killed") || b.id - a.id,
        );
        const { inventory, conditions } = await readScopedStatus(services, scope);
        return {
          workloads: (await listWorkloads(db)).map((each) => each.name).filter((each) => isInScope(scope, each)),
          inventoryKnown: inventory.known,
          problems: conditions.slice(0, 10).map(({ message }) => message),
          counts: summarize(all).counts,
          pages: Math.ceil(all.length / INSTANCES_PER_PAGE),
          instances: sorted.slice((page - 1) * INSTANCES_PER_PAGE, page * INSTANCES_PER_PAGE).map((view) => {
            const { id, workload, state, machineId, gpuName, dphTotal, benchRate, measuredRate, killCode, warning } =
              view;
            const flags =
              (["pinned", "idle", "degraded", "rateSuspect"] as const).filter((flag) => view[flag]).join() || null;
            return {
              id,
              workload,
              state,
              machineId,
              gpuName,
              dphTotal,
              benchRate,
              measuredRate,
              killCode,
              warning,
              flags,
            };
          }),
        };
      },
    ),
    read_demand: reader(
      "A workload's queue. The status `unknown` never means zero.",
      ofWorkload,
      async ({ workload }) => readDemand(services, (await getWorkload(db, workload)).name),
    ),
    read_plan: reader(
      "A workload's mode, target, capacity, and the scaler's latest plan.",
      ofWorkload,
      async ({ workload }) => scalerStatus(services, await getWorkload(db, workload)),
    ),
    read_offers: reader(
      "The best offers for a workload, by expected all-in cost per unit.",
      ofWorkload,
      async ({ workload }) => {
        const best = await bestOffers(services, { workload });
        // With few rates known, the cheapest offers are the ones to try.
        const cheapest = best.offers.length < OFFERS_SHOWN ? (await searchOffers(services, { workload })).offers : [];
        const offers = [...new Map([...best.offers, ...cheapest].map((offer) => [offer.id, offer])).values()];
        const ranked = toCandidates(
          offers.filter((offer) => !offer.badHost),
          await readSituation(services, await getWorkload(db, workload)),
        )
          .map((offer) => {
            const { rate, basis, costPerUnit, warnings } = offer.estimate;
            const { offerId, machineId, dphTotal } = offer;
            return { offerId, machineId, hardware: hardwareName(offer), dphTotal, rate, basis, costPerUnit, warnings };
          })
          .sort(
            (a, b) =>
              a.warnings.length - b.warnings.length ||
              (a.costPerUnit ?? Number.MAX_VALUE) - (b.costPerUnit ?? Number.MAX_VALUE),
          );
        return { offers: ranked.slice(0, OFFERS_SHOWN) };
      },
    ),
    read_costs: reader(
      "Spend now and today, credit, the caps, and the last week by workload.",
      z.object({}),
      async () => {
        const { maxDph, maxInstances } = await readSettings(db);
        const week = await costReport(db, periodOf({ days: 7 }, services.clock.now(), scope));
        return {
          ...(await costOutlook(services, scope)),
          caps: { maxDph, maxInstances },
          lastWeek: week.byWorkload.slice(0, 10),
        };
      },
    ),
  };
}
