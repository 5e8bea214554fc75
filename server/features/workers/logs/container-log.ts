import { setTimeout as delay } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { and, eq, inArray, isNull, not, notInArray, or, type SQL } from "drizzle-orm";
import type { Uses } from "../../../core/fleet/services";
import { SECOND } from "../../../lib/clock";
import { Refusal } from "../../../lib/errors";
import { storable } from "../../../lib/text";
import { TimedOut, withTimeout } from "../../../lib/timeout";
import { appendEvent, MONITOR } from "../../../store";
import { findInstances } from "../../../store/instances";
import { type Instance, instances } from "../../../store/schema";
import type { KillCode } from "../../../store/shapes/kill-codes";
import { awaitUpload } from "../../../vast/container-log";
import { VastError } from "../../../vast/errors";
import { appendLog } from "./append";
import { CONTAINER_SOURCE } from "./protocol";

const ON_DEMAND_MS = 15 * SECOND;
const BEFORE_DESTROY_MS = 2.7 * SECOND;
/** Vast takes about one request for logs a second, so more would not be answered in time. */
const MOST_BEFORE_DESTROY = { paced: 3, unpaced: 16 };
const LOOK_FOR_OTHERS_MS = 100;
const LAST_LINES = 20;
/** The worker died with what it was sending, or was not there to send it. */
const UNHEARD: KillCode[] = [
  "exited",
  "crash_loop",
  "silent",
  "registered_deadline",
  "params_done_deadline",
  "bench_done_deadline",
];

/** Has the host upload the container's output, and stores what is new in it. Gives all of it. */
export async function saveContainerLog(
  services: Uses<"database" | "redact" | "signal" | "until">,
  instance: Instance,
  withinMs = ON_DEMAND_MS,
): Promise<Buffer> {
  if (instance.vastId === null || instance.teardown === "confirmed") {
    throw new Refusal("PRECONDITION_FAILED", `Instance ${instance.id} has no container on Vast`);
  }
  const { vastId } = instance;
  const data = await withTimeout(withinMs, services.signal, (signal) =>
    awaitUpload(services.until(signal), vastId, withinMs).catch((error) => {
      if (!(signal.reason instanceof TimedOut)) throw error;
    }),
  );
  if (!data)
    throw new VastError("unclear", `The host did not upload the container's log within ${withinMs / SECOND} s`);
  await appendLog(services, instance, { source: CONTAINER_SOURCE, data, offset: 0 });
  return data;
}

/** Puts the error that the log ends on, if any, beside the kill in the instance's timeline. */
async function noteLastError(services: Uses<"redact">, { id }: Instance, log: Buffer): Promise<void> {
  const lastLines = services
    .redact(stripVTControlCharacters(log.toString()))
    .trimEnd()
    .split(/[\r\n]+/)
    .slice(-LAST_LINES);
  const line = lastLines.findLast((each) => /error|exception|fatal|panic|out of memory|segmentation fault/i.test(each));
  if (!line) return;
  const reason = `Its container's log ends with: ${storable(line.trim(), 300)}`;
  await appendEvent(services, MONITOR, { type: "note", instanceId: id, reason });
}

/** Its container's log is all there is to say why. A destroy that is being retried has had its chance. */
const diedSilent = and(
  or(isNull(instances.runnerId), inArray(instances.killCode, UNHEARD)),
  eq(instances.attempts, 0),
) as SQL;

/**
 * Runs `destroy` on the rows of `doomed`, holding back each that died unheard until its container's log is saved
 * or given up on. `destroy` keeps being offered the others meanwhile.
 */
export async function savingContainerLogs(
  services: Uses<"config" | "database" | "log" | "redact" | "signal" | "until">,
  doomed: SQL | undefined,
  destroy: (ready: SQL | undefined) => Promise<void>,
): Promise<void> {
  const { db, log, config, signal } = services;
  const met: number[] = [];
  const held = new Set<number>();
  const rounds = new Set<Promise<unknown>>();
  const most = MOST_BEFORE_DESTROY[config.vast.pacing ? "paced" : "unpaced"];
  const save = (row: Instance) =>
    saveContainerLog(services, row, BEFORE_DESTROY_MS)
      .then((text) => noteLastError(services, row, text))
      .catch((err) =>
        log.info({ err, instanceId: row.id }, "The container's log could not be saved before the destroy"),
      );

  while (!signal.aborted) {
    const silent = await findInstances(db, and(doomed, diedSilent, notInArray(instances.id, met)));
    met.push(...silent.map((row) => row.id));
    const chosen = silent.slice(0, most - held.size);
    if (chosen.length > 0) {
      for (const row of chosen) held.add(row.id);
      // Released together, so that they can share one paced destroy.
      const saving = Promise.all(chosen.map(save));
      const round = Promise.race([saving, delay(BEFORE_DESTROY_MS, null, { ref: false })]).then(() => {
        for (const row of chosen) held.delete(row.id);
        rounds.delete(round);
      });
      rounds.add(round);
    }
    const waiting = [...rounds];
    const released = met.filter((id) => !held.has(id));
    await destroy(and(doomed, or(not(diedSilent), inArray(instances.id, released))));
    if (waiting.length > 0) await Promise.race([...waiting, delay(LOOK_FOR_OTHERS_MS)]);
    else if (silent.length === 0) return;
  }
}
