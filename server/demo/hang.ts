import type { Uses } from "../core/fleet/services";
import { MINUTE } from "../lib/clock";
import type { Simulator } from "../simulator";

const FIRST_HANG_MS = MINUTE / 2;
const BETWEEN_HANGS_MS = 14 * MINUTE;

/** Now and then a job hangs, so that a visitor sees it marked idle, replaced and ended. */
export async function hangWorkers({ clock, signal }: Uses<"signal">, simulator: Simulator): Promise<void> {
  await clock.sleep(FIRST_HANG_MS, signal);
  for (;;) {
    const working = simulator
      .rentals()
      .filter(({ activity, env, status }) => activity === "work" && status === "running" && env.VAST_MANAGER_TOKEN)
      .filter(({ hasParameters }) => hasParameters);
    const victim = working.at(-1);
    if (victim) simulator.hang(victim.id);
    await clock.sleep(BETWEEN_HANGS_MS, signal);
  }
}
