import type { ServerResponse } from "node:http";
import { findWorkload } from "../../core/workloads/workloads";
import { jobFile } from "../../features/workers/job-file";
import { assembleWorkerScript } from "../../features/workers/script";
import { requireWorker } from "../auth/callers";
import type { Serve } from "../http/handlers";

function sendText(response: ServerResponse, text: string): void {
  response.setHeaders(
    new Map(Object.entries({ "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" })),
  );
  response.end(text);
}

/** Serves the worker script to anyone, and each worker its own job. */
export const workerScript: Serve = async ({ config, db }, access) => {
  const script = assembleWorkerScript();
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
