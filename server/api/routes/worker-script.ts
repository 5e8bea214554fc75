import { readFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { passedBenchmark } from "../../core/fleet/reports";
import { isVastImage } from "../../core/workloads/image";
import { selfStopSeconds } from "../../core/workloads/launch";
import { findWorkload } from "../../core/workloads/workloads";
import type { Feature } from "../../features/feature";
import { PACKAGE_ROOT } from "../../lib/package-root";
import type { Instance, Workload } from "../../store/schema";
import { requireWorker } from "../auth/callers";

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** Shell assignments for the worker script. Commands travel this way, so Vast neither limits nor echoes them. */
function jobFile(instance: Instance, workload: Workload | undefined, vastUrl: string): string {
  const variables = {
    setup: workload?.commands.setup?.trimStart(),
    benchmark: workload?.commands.benchmark?.trimStart(),
    run: workload?.commands.run?.trimStart(),
    min_rate: instance.minRate ?? 0,
    bench_passed: passedBenchmark(instance) ? "yes" : null,
    status_url: workload?.statusUrl,
    self_stop_seconds: workload && selfStopSeconds(workload),
    vast_url: vastUrl,
    vast_image: workload && isVastImage(workload.image) ? "yes" : null,
  };
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${quoted(String(value ?? ""))}\n`);
  return `# vast-manager job\n${lines.join("")}`;
}

function sendText(response: ServerResponse, text: string): void {
  response.setHeaders(
    new Map(Object.entries({ "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" })),
  );
  response.end(text);
}

/** Serves the worker script to anyone, and each worker its own job. */
export const workerScript: Feature = async ({ access, config, db }) => {
  const script = await readFile(join(PACKAGE_ROOT, "public", "worker.sh"), "utf8");
  return {
    routes: {
      "GET /worker.sh": async (_, response) => sendText(response, script),
      async "GET /worker/job"(request, response) {
        const caller = await access.identify(request);
        await access.countCall(caller);
        const instance = requireWorker(caller);
        // A killed instance's host has no more need of the workload's commands.
        const workload = instance.state === "killed" ? undefined : await findWorkload(db, instance.workload ?? "");
        sendText(response, jobFile(instance, workload, config.vast.url));
      },
    },
  };
};
