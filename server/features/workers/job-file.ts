import { passedBenchmark } from "../../core/fleet/reports";
import { updateOf } from "../../core/fleet/trial";
import { NO_GATE } from "../../core/workloads/benchmark-gate";
import { isVastImage } from "../../core/workloads/image";
import { selfStopSeconds } from "../../core/workloads/launch";
import { quoted } from "../../lib/shell";
import type { Instance, Workload } from "../../store/schema";

/** Shell assignments for the worker script. Commands travel this way, so Vast neither limits nor echoes them. */
export function jobFile(instance: Instance, workload: Workload | undefined, vastUrl: string): string {
  const health = workload?.health;
  const update = updateOf(instance);
  const variables = {
    setup: workload?.commands.setup?.trimStart(),
    benchmark: workload?.commands.benchmark?.trimStart(),
    run: workload?.commands.run?.trimStart(),
    min_rate: instance.minRate ?? NO_GATE,
    bench_passed: passedBenchmark(instance) ? "yes" : null,
    forget_rate: update?.remeasure && (update.undoing || instance.benchRate === null) ? "yes" : null,
    status_url: workload?.statusUrl,
    self_stop_seconds: workload && selfStopSeconds(workload, instance.managerUrl),
    vast_url: vastUrl,
    health_command: health?.command,
    health_port: health?.port,
    health_path: health?.path,
    health_seconds: health?.intervalSeconds,
    health_failures: health?.failures,
    start_seconds: Math.ceil(instance.deadlines.bench_done),
    vast_image: workload && isVastImage(workload.image) ? "yes" : null,
  };
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${quoted(String(value ?? ""))}\n`);
  return `# vast-manager job\n${lines.join("")}`;
}
