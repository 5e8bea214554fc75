import { Worker, type WorkerOptions } from "node:worker_threads";
import { messageOf } from "../../lib/errors";
import type { Backend } from "./pglite-backend";
import type { ThreadMessage } from "./pglite-worker";

const ENDED = "its thread has ended";

/** Runs PGlite on a thread of its own. `onFailure` hears if the thread ends unasked, after which nothing is answered. */
export async function startThread(directory: string, onFailure: (cause: string) => void): Promise<Backend> {
  const worker = startWorker({ workerData: directory, resourceLimits: { maxYoungGenerationSizeMb: 3 } });
  await new Promise((resolve, reject) => {
    worker.once("message", resolve).once("error", reject);
    worker.once("exit", () => reject(new Error(ENDED)));
  });

  const waiting: ((reply: Uint8Array<ArrayBuffer>) => void)[] = [];
  let failure: string | undefined;
  let isClosing = false;
  worker.on("message", (message: Exclude<ThreadMessage, "open">) => {
    if (message instanceof Uint8Array) waiting.shift()?.(message);
    else failure = message.failure;
    if (waiting.length === 0 && !isClosing) worker.unref();
  });
  worker.on("error", (error) => (failure = messageOf(error)));
  const ended = new Promise<void>((resolve) =>
    worker.once("exit", () => {
      if (failure || !isClosing) onFailure(failure ?? ENDED);
      resolve();
    }),
  );
  // Only a request under way keeps the process alive.
  worker.unref();

  return {
    exchange(request) {
      worker.ref();
      worker.postMessage(request);
      return new Promise((resolve) => waiting.push(resolve));
    },
    close() {
      isClosing = true;
      worker.ref();
      worker.postMessage("close");
      return ended;
    },
  };
}

function startWorker(options: WorkerOptions): Worker {
  const isBuilt = import.meta.url.endsWith(".js");
  const entry = new URL(isBuilt ? "pglite-worker.js" : "pglite-worker.ts", import.meta.url);
  if (isBuilt) return new Worker(entry, options);
  // A thread does not inherit the loader that reads TypeScript.
  const url = JSON.stringify(entry);
  return new Worker(`import("tsx/esm/api").then(({ tsImport }) => tsImport(${url}, ${url}))`, {
    ...options,
    eval: true,
  });
}
