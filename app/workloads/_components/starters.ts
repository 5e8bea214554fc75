import { PRESETS } from "@/server/core/workloads/presets";

const BLANK = {
  key: "blank",
  title: "Any image",
  description: "Give a setup, benchmark and run command. The manager's worker script runs them and reports back.",
  workload: { diskGb: 20, unit: "units" },
};

/** The editor offers it where a preset has none. The API adds no limit unasked. */
const limits = { idleMinutes: 60 };

export const STARTERS = [BLANK, ...Object.entries(PRESETS).map(([key, preset]) => ({ key, ...preset }))].map(
  (starter) => ({ ...starter, workload: { limits, ...starter.workload } }),
);
