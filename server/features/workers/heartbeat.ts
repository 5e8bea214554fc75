import { heartbeat } from "../../core/fleet/reports";
import type { Uses } from "../../core/fleet/services";
import type { Instance } from "../../store/schema";
import { isWatched, saveStatus } from "./cuzk/statuses";
import { measure } from "./output/measure";

/** A heartbeat with all that it may carry. The reply says whether the next should bring the job's status. */
export async function takeHeartbeat(
  services: Uses<"redact">,
  instance: Instance,
  beat: { completed?: number; progress?: number; status?: unknown },
) {
  const { state } = await heartbeat(services, instance, beat.progress, (current) =>
    measure(services, current, beat.completed),
  );
  const isUp = state !== "killed" && state !== "stopped";
  if (isUp && beat.status) await saveStatus(services, instance.id, "heartbeat", beat.status);
  return { state, wantStatus: isUp && isWatched(instance, services.clock.now()) };
}
