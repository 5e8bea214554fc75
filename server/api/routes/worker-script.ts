import type { ServerResponse } from "node:http";
import { jobFor } from "../../features/workers/job";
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
export const workerScript: Serve = async (services, access) => {
  const script = assembleWorkerScript();
  return {
    routes: {
      "GET /worker.sh": async (_, response) => sendText(response, script),
      async "GET /worker/job"(request, response) {
        const caller = await access.identify(request);
        await access.countCall(caller);
        sendText(response, await jobFor(services, requireWorker(caller)));
      },
    },
  };
};
