import type { Feature } from "../../core/monitor/jobs";
import { MINUTE, SECOND } from "../../lib/clock";
import { accrueCosts } from "./accrue";
import { reconcileCosts } from "./reconcile";

export const costLedger: Feature = (services) => ({
  jobs: [
    { name: "accrue costs", everyMs: 10 * SECOND, run: accrueCosts },
    { name: "reconcile costs", everyMs: services.config.demo ? 15 * SECOND : 10 * MINUTE, run: reconcileCosts },
  ],
});
