import { existsSync, openAsBlob } from "node:fs";
import { join } from "node:path";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { backendOf } from "./pglite-backend";

/** What the thread posts: that it is open, then a reply for each request, and why it gives up if it does. */
export type ThreadMessage = "open" | Uint8Array<ArrayBuffer> | { failure: string };

// The system caches the files too, so PostgreSQL's own 128 MB would be a second copy.
const SETTINGS = ["shared_buffers=16MB"];
// The build leaves it here. Without it `initdb` runs, which takes seconds and 600 MB.
const BLANK = join(import.meta.dirname, "blank-database.tar.gz");

const port = parentPort as MessagePort;
const directory: string = workerData;
let isOpen = false;

/** After a panic, such as on a full disk, PGlite spins. So the thread ends from inside the call that panicked. */
function endOnPanic(line: string) {
  const failure = isOpen && /\] (?:PANIC|FATAL):\s+(.*)/.exec(line)?.[1];
  if (!failure) return false;
  port.postMessage({ failure });
  process.exit(1);
}

const startsBlank = !existsSync(join(directory, "PG_VERSION")) && existsSync(BLANK);
const backend = backendOf(
  await PGlite.create(directory, {
    loadDataDir: startsBlank ? await openAsBlob(BLANK, { type: "application/gzip" }) : undefined,
    startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ["-c", setting])],
    onStderr: endOnPanic,
  }),
);
isOpen = true;

port.on("message", async (request: Uint8Array | "close") => {
  if (request === "close") return backend.close().then(() => process.exit(0));
  const reply = await backend.exchange(request);
  port.postMessage(reply, [reply.buffer]);
});
port.postMessage("open");
