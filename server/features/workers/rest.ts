import { endOf } from "../../core/fleet/limits";
import type { Uses } from "../../core/fleet/services";
import { msBetween, SECOND } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import type { Instance } from "../../store/schema";
import { scriptCan } from "../../store/shapes/abilities";
import { type Beat, takeHeartbeat } from "./heartbeat";
import type { Output } from "./logs/append";
import { pushLogs } from "./logs/push";

type Hearing = Uses<"config" | "database" | "redact" | "rests">;

/** A log that is refused must not cost the heartbeat. The worker then sends each by itself, and learns why. */
async function storeLogs(services: Hearing, instance: Instance, logs: Output[]): Promise<boolean> {
  try {
    for (const output of logs) await pushLogs(services, instance, output);
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

/** A span, since the host's clock may be wrong. */
function secondsLeft(instance: Instance, now: Date): number | null {
  const end = endOf(instance, now);
  return end && Math.max(0, Math.ceil(msBetween(now, end.at) / SECOND));
}

/** Takes a heartbeat and its logs. With `rest`, and nothing to tell the worker, the reply is held back. */
export async function answerHeartbeat(
  services: Hearing,
  instance: Instance,
  { rest, logs, ...beat }: Beat & { rest?: boolean; logs?: Output[] },
  hasTasks: () => Promise<boolean>,
) {
  const { rests } = services;
  const mayRest = scriptCan({ scriptVersion: beat.script ?? null }, "rest");
  const seconds = mayRest ? await rests.secondsFor(instance) : 0;
  rests.end(instance.id);
  const resting = rest && seconds > 0 ? rests.begin(instance, seconds) : undefined;
  if (resting) await Promise.race([rests.gather(), resting]);

  const [told, logsStored, tasks] = await Promise.all([
    takeHeartbeat(services, instance, beat, seconds * SECOND),
    logs && storeLogs(services, instance, logs),
    hasTasks(),
  ]);
  const reply = { ...told, logsStored, ...(tasks && { tasks }) };
  const hasNews = told.state !== instance.state || told.wantStatus || told.commands.length > 0 || told.moveTo || tasks;
  const isQuiet = seconds > 0 && !hasNews && logsStored !== false;
  const rested = isQuiet ? await resting : undefined;
  const endsInSeconds = secondsLeft(instance, services.clock.now());
  return { ...reply, endsInSeconds, restSeconds: isQuiet ? seconds : undefined, rested };
}
