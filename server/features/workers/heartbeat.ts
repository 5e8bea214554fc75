import { commandsFor } from "../../core/fleet/commands";
import { trendWith } from "../../core/fleet/download";
import { followAddress } from "../../core/fleet/moved-address";
import { heartbeat } from "../../core/fleet/reports";
import type { Uses } from "../../core/fleet/services";
import type { Measurement } from "../../store/instances";
import type { Instance } from "../../store/schema";
import { isWatched, saveStatus } from "./cuzk/statuses";
import { nextExec } from "./exec";
import { measure } from "./output/measure";
import { type Signs, vitalsWith } from "./vitals";

export interface Beat extends Signs {
  completed?: number;
  progress?: number;
  status?: unknown;
  /** The worker script's version. */
  script?: number;
  /** The id of the last command that it carried out. */
  done?: number;
  /** The address that it was sent to. */
  url?: string;
}

function followProgress(instance: Instance, progress: number | undefined, now: Date): Measurement {
  if (progress === undefined) return {};
  if (instance.state === "registered") return { fetchTrend: trendWith(instance, progress, now) };
  return progress === instance.progress ? {} : { finishedAt: now };
}

/** A heartbeat with all that it may carry, and all that the worker is told in return. */
export async function takeHeartbeat(services: Uses<"config" | "redact">, instance: Instance, beat: Beat, restMs = 0) {
  const now = services.clock.now();
  const { state } = await heartbeat(services, instance, beat.progress, async (current) => ({
    ...(await measure(services, current, beat.completed)),
    ...followProgress(current, beat.progress, now),
    vitals: vitalsWith(current, beat, now.getTime(), services.redact),
    scriptVersion: beat.script,
    restMs,
  }));
  const isUp = state !== "killed" && state !== "stopped";
  if (isUp && beat.status) await saveStatus(services, instance.id, "heartbeat", beat.status);
  const ordered = isUp && state !== "draining" ? await commandsFor(services, instance, beat.done) : [];
  const execs = isUp ? await nextExec(services, instance, beat.done) : [];
  return {
    state,
    wantStatus: isUp && isWatched(instance, now),
    // One at a time, which is all that the script reads.
    commands: [...ordered, ...execs].slice(0, 1),
    moveTo: isUp ? await followAddress(services, instance, beat.url) : undefined,
  };
}
