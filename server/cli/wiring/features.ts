import { legacyListener } from "../../api/legacy/listener";
import { liveChanges } from "../../api/live/changes";
import { liveFleet } from "../../api/live/fleet-stream";
import { logTail } from "../../api/live/log-tail";
import { logDownload } from "../../api/routes/log-download";
import { signIn } from "../../api/routes/sign-in";
import { trialWitness } from "../../api/routes/trial-witness";
import { workerScript } from "../../api/routes/worker-script";
import { alerts } from "../../features/alerts/feature";
import { agent } from "../../features/autopilot/agent/feature";
import { scaler } from "../../features/autopilot/scaler/feature";
import { snapshots } from "../../features/backup/snapshots";
import { costLedger } from "../../features/costs/feature";
import type { Feature } from "../../features/feature";
import { metrics } from "../../features/metrics/feature";
import { retention } from "../../features/retention";
import { cuzkOverSsh } from "../../features/workers/cuzk/over-ssh";
import { liveCuzk } from "../../features/workers/cuzk/statuses";
import { managerLog } from "../../features/workers/logs/manager-log";
import { history } from "../../features/workers/output/history";

export const FEATURES: Feature[] = [
  managerLog,
  signIn,
  liveFleet,
  liveChanges,
  logTail,
  logDownload,
  history,
  liveCuzk,
  cuzkOverSsh,
  costLedger,
  alerts,
  metrics,
  workerScript,
  trialWitness,
  legacyListener,
  retention,
  snapshots,
  scaler,
  agent,
];
