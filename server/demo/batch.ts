import type { Uses } from "../core/fleet/services";
import { saveWorkload } from "../core/workloads/save";
import { findWorkload } from "../core/workloads/workloads";
import { countTasks } from "../features/autopilot/demand/backlog";
import { configureScaler } from "../features/autopilot/scaler/policy";
import { submitTasks } from "../features/tasks/submit";
import { MINUTE } from "../lib/clock";
import { VISITOR } from "./seed";

const WORKLOAD = "transcribe";
const TASKS = 240;
/** Long enough for a visitor to see its workers go. */
const BETWEEN_BATCHES_MS = 4 * MINUTE;

/** A simulated worker heeds the `sleep` and the `exit`. A few recordings are broken. */
const recordings = () =>
  Array.from({ length: TASKS }, (_, index) => ({
    command: `transcribe "$RECORDING"; sleep ${6 + ((index * 7) % 11)}${index % 80 === 4 ? "; exit 2" : ""}`,
    env: { RECORDING: `interview-${String(index + 1).padStart(3, "0")}.wav` },
  }));

/** Keeps a batch under way, on a workload whose fleet starts from zero and returns there. */
export async function submitBatches(services: Uses<"redact" | "signal">): Promise<void> {
  const { db, clock, signal } = services;
  if (!(await findWorkload(db, WORKLOAD))) {
    await saveWorkload(services, VISITOR, {
      name: WORKLOAD,
      image: "example/transcriber:1.0",
      filter: "num_gpus=1 dph<=0.3 reliability>0.98",
      commands: { setup: "fetch-model" },
      deadlines: { loading: 60, running: 60, draining: 60 },
      taskSlots: 2,
      unit: "recordings",
    });
    await configureScaler(services, VISITOR, WORKLOAD, { mode: "auto", maxInstances: 2, taskIdleMinutes: 0.25 });
  }
  for (;;) {
    const { queued, running } = await countTasks(db, WORKLOAD);
    if (queued + running === 0)
      await submitTasks(services, VISITOR, { workload: WORKLOAD, name: "Interviews", tasks: recordings() });
    await clock.sleep(BETWEEN_BATCHES_MS, signal);
  }
}
