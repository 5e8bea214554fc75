import type { Uses } from "../../core/fleet/services";
import { type Condition, latestSeq, syncConditions } from "../../store";
import type { AlertChannel } from "../../store/schema";
import { listChannels } from "./channels";
import { deliverTo, isDue } from "./deliver";

const FAILURES_WORTH_AN_ALERT = 3;

/** Each channel's delivery runs by itself, so that one that hangs delays no other. */
export function createCourier() {
  const underWay = new Map<number, Promise<void>>();

  function start(services: Uses<"config" | "log" | "redact" | "signal">, id: number) {
    const delivery = deliverTo(services, id)
      .catch((err) => {
        if (!services.signal.aborted) services.log.warn({ err }, "A delivery of alerts failed, and will be repeated");
      })
      .finally(() => underWay.delete(id));
    underWay.set(id, delivery);
  }

  return {
    /** Starts the deliveries that are due, and does not wait for them. */
    async dispatch(services: Uses<"config" | "log" | "redact" | "signal">): Promise<void> {
      const channels = await listChannels(services.db);
      await syncConditions(services, ["alerts_failing"], failingCondition(channels));
      const due = channels.filter((channel) => isDue(channel, services.clock.now()));
      if (due.length === 0) return;
      const seq = await latestSeq(services.db);
      for (const { id, cursor } of due) if (cursor < seq && !underWay.has(id)) start(services, id);
    },
    idle: async () => void (await Promise.all(underWay.values())),
  };
}

function failingCondition(channels: AlertChannel[]): Condition[] {
  const failing = channels.filter(
    ({ enabled, failures, quotaSpent }) => enabled && failures >= (quotaSpent ? 1 : FAILURES_WORTH_AN_ALERT),
  );
  if (failing.length === 0) return [];
  const causes = failing.map(({ name, lastError }) => `"${name}": ${lastError}.`).join(" ");
  return [{ kind: "alerts_failing", message: `${causes} The alerts are kept, and sent again.` }];
}
