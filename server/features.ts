import { agent } from "./agent/feature";
import { alerts } from "./alerts/feature";
import { snapshots } from "./backup/snapshots";
import { costLedger } from "./costs/feature";
import { cuzkOverSsh } from "./cuzk/over-ssh";
import { liveCuzk } from "./cuzk/statuses";
import type { Feature } from "./feature";
import { signIn } from "./http/sign-in";
import { legacyListener } from "./legacy/listener";
import { liveChanges } from "./live/changes";
import { liveFleet } from "./live/fleet-stream";
import { logDownload } from "./logs/download";
import { managerLog } from "./logs/manager-log";
import { logTail } from "./logs/tail";
import { metrics } from "./metrics/feature";
import { history } from "./output/history";
import { retention } from "./retention";
import { scaler } from "./scaler/feature";
import { trialWitness } from "./trial/witness";
import { workerScript } from "./workloads/worker-script";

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
