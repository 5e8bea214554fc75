import type { Hooks } from "../../core/fleet/services";
import type { MonitorHooks } from "../../core/monitor/monitor";
import { guardRemoval } from "../../features/autopilot/scaler/guard";
import { workloadCaps } from "../../features/autopilot/scaler/policy";
import { keptWarm } from "../../features/autopilot/scaler/warm";
import { createRestoreReview } from "../../features/backup/review";
import { boundByInstances, boundByWorkload, boundToday } from "../../features/costs/budget";
import { requireWorkersHeard } from "../../features/workers/legacy/report-problem";
import { savingContainerLogs } from "../../features/workers/logs/container-log";

export const HOOKS: Hooks = {
  boundToday,
  boundByInstances,
  boundByWorkload,
  workloadCaps,
  keptWarm,
  requireWorkersHeard,
  guardRemoval,
};

export const MONITOR_HOOKS: MonitorHooks = { aroundDestroys: savingContainerLogs, review: createRestoreReview };
