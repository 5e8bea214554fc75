import type { Serve } from "../../api/http/handlers";
import { legacyListener } from "../../api/legacy/listener";
import { liveChanges } from "../../api/live/changes";
import { liveCuzk } from "../../api/live/cuzk";
import { liveFleet } from "../../api/live/fleet-stream";
import { logTail } from "../../api/live/log-tail";
import { mcp } from "../../api/mcp/serve";
import { openApi } from "../../api/openapi/serve";
import { workerReports } from "../../api/routers/worker-reports";
import { costsCsv } from "../../api/routes/costs-csv";
import { endpoints } from "../../api/routes/endpoints";
import { fleetSchema } from "../../api/routes/fleet-schema";
import { logDownload } from "../../api/routes/log-download";
import { metrics } from "../../api/routes/metrics";
import { signIn } from "../../api/routes/sign-in";
import { trialWitness } from "../../api/routes/trial-witness";
import { workerLink } from "../../api/routes/worker-link";
import { workerScript } from "../../api/routes/worker-script";
import type { Feature } from "../../core/monitor/jobs";
import { alerts } from "../../features/alerts/feature";
import { agent } from "../../features/autopilot/agent/feature";
import { readDemand } from "../../features/autopilot/demand/demand";
import { scaler } from "../../features/autopilot/scaler/feature";
import { snapshots } from "../../features/backup/snapshots";
import { costLedger } from "../../features/costs/feature";
import { retention } from "../../features/retention";
import { rolloutDriver } from "../../features/rollouts/feature";
import { oneOffRuns } from "../../features/runs/feature";
import { taskQueue } from "../../features/tasks/feature";
import { cuzkOverSsh } from "../../features/workers/cuzk/over-ssh";
import { idleDrains } from "../../features/workers/legacy/drains";
import { managerLog } from "../../features/workers/logs/manager-log";
import { history } from "../../features/workers/output/history";

export const FEATURES: Feature[] = [
  managerLog,
  history,
  cuzkOverSsh,
  costLedger,
  alerts,
  idleDrains(readDemand),
  retention,
  snapshots,
  taskQueue,
  oneOffRuns,
];

/** These rent by themselves, so only a manager that stays runs them. */
export const RENTING_FEATURES: Feature[] = [scaler, rolloutDriver, agent];

export const SERVED: Serve[] = [
  signIn,
  liveFleet,
  liveChanges,
  logTail,
  liveCuzk,
  logDownload,
  costsCsv,
  metrics,
  endpoints,
  mcp,
  fleetSchema,
  openApi,
  workerScript,
  workerLink(Object.keys(workerReports)),
  trialWitness,
  legacyListener,
];
