import type { Feature } from "../../../core/monitor/jobs";
import { SECOND } from "../../../lib/clock";
import { runAgentIfDue } from "./runner";

/** A job of its own, so that a slow or failing model holds up neither the monitor nor the scaler. */
export const agent: Feature = ({ config }) => ({
  jobs: config.llm ? [{ name: "agent", everyMs: SECOND, run: runAgentIfDue }] : [],
});
