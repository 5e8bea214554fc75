import { eq } from "drizzle-orm";
import { z } from "zod";
import * as reports from "../../core/fleet/reports";
import type { Uses } from "../../core/fleet/services";
import { rate } from "../../core/workloads/schema";
import { deferIfUnreviewed } from "../../features/backup/review";
import { requireVastId } from "../../features/workers/enrolment/look-up";
import { admitLegacyWorker, findOpenInstance, notOpenToLegacy } from "../../features/workers/legacy/admit";
import { pushLogs, sourceName } from "../../features/workers/logs/push";
import { Refusal } from "../../lib/errors";
import { parseInput, parseQuery, plainText } from "../../lib/inputs";
import { type Instance, instances } from "../../store/schema";
import type { State } from "../../store/shapes/states";
import type { Access } from "../auth/access";
import { readJson, sendJson } from "../http/bodies";
import type { Route } from "../http/requests";
import { readNewestLines } from "./log-body";

const uuid = plainText(64).trim().toLowerCase().min(1);
const named = z.object({ uuid });
const logHeaders = z.object({ "x-instance-uuid": uuid, "x-log-source": sourceName.catch("worker") });

function requireAlive({ state }: { state: State }): void {
  if (state === "killed") throw new Refusal("NOT_FOUND", "This instance has been killed");
}

/** The Go manager's worker routes, and no others. */
export function legacyRoutes(
  services: Uses<"database" | "installationId" | "redact" | "vast">,
  access: Access,
): Record<string, Route> {
  async function acceptCall(instance: Instance, budget = "legacy"): Promise<Instance> {
    await access.countCall({ kind: "worker", instance }, budget);
    await deferIfUnreviewed(services, instance);
    return instance;
  }

  async function instanceWith(uuid: string, budget?: string): Promise<Instance> {
    const instance = await findOpenInstance(services.db, eq(instances.uuid, uuid));
    if (!instance) throw notOpenToLegacy();
    return acceptCall(instance, budget);
  }

  const step =
    (report: typeof reports.running): Route =>
    async (request, response) => {
      const instance = await instanceWith((await readJson(request, named)).uuid);
      requireAlive(await report(services, instance));
      sendJson(response, 200, { ok: true });
    };

  return {
    // The caller's `min_rate` is ignored: the gate is the workload's.
    async "POST /register"(request, response) {
      const { label } = await readJson(request, z.object({ label: z.string() }));
      const instance = await acceptCall(await admitLegacyWorker(services, requireVastId(label)));
      const reply = await reports.register(services, instance);
      requireAlive(reply);
      if (reply.runnerId === null) throw new Refusal("BAD_REQUEST", `This instance is ${reply.state}`);
      sendJson(response, 200, { uuid: instance.uuid, runner_id: reply.runnerId });
    },
    "POST /param-done": step(reports.paramsDone),
    async "POST /bench-done"(request, response) {
      const body = await readJson(request, named.extend({ rate }));
      const { passed } = await reports.benchDone(services, await instanceWith(body.uuid), body.rate);
      sendJson(response, 200, { ok: true, passed });
    },
    "POST /running": step(reports.running),
    async "GET /runner-id"(_, response, url) {
      const { runnerId } = await instanceWith(parseQuery(named, url).uuid);
      if (runnerId === null) throw notOpenToLegacy();
      sendJson(response, 200, { runner_id: runnerId });
    },
    async "POST /api/log-push"(request, response) {
      const headers = parseInput(logHeaders, request.headers);
      const instance = await instanceWith(headers["x-instance-uuid"], "legacy logs");
      const data = await readNewestLines(request);
      await pushLogs(services, instance, { source: headers["x-log-source"], data });
      response.writeHead(204).end();
    },
  };
}
