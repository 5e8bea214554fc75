import type { Uses } from "../../core/fleet/services";
import { type Condition, latestSeq, type Store, syncConditions } from "../../store";
import type { AlertChannel } from "../../store/schema";
import { listChannels } from "./channels";
import { deliverTo, isDue } from "./deliver";

const FAILURES_WORTH_AN_ALERT = 3;

/** Each channel's delivery runs by itself, so that one that hangs delays no other. */
export function createCourier() {
  const underWay = new Map<number, Promise<void>>();
  let lastReview: Promise<unknown> = Promise.resolve();

  /** Brings `alerts_failing` up to date. One at a time, so that an older reading cannot raise it again. */
  function review(store: Store): Promise<AlertChannel[]> {
    const next = lastReview.then(async () => {
      const channels = await listChannels(store.db);
      await syncConditions(store, ["alerts_failing"], failingCondition(channels));
      return channels;
    });
    lastReview = next.catch(() => {});
    return next;
  }

  function start(services: Uses<"config" | "log" | "redact" | "signal">, channel: AlertChannel) {
    const { id } = channel;
    const delivery = deliverTo(services, id)
      .then(async () => void (isFailing(channel) && (await review(services))))
      .catch((err) => {
        if (!services.signal.aborted) services.log.warn({ err }, "A delivery of alerts failed, and will be repeated");
      })
      .finally(() => underWay.delete(id));
    underWay.set(id, delivery);
  }

  return {
    /** Starts the deliveries that are due, and does not wait for them. */
    async dispatch(services: Uses<"config" | "log" | "redact" | "signal">): Promise<void> {
      const channels = await review(services);
      const due = channels.filter((channel) => isDue(channel, services.clock.now()));
      if (due.length === 0) return;
      const seq = await latestSeq(services.db);
      for (const channel of due) if (channel.cursor < seq && !underWay.has(channel.id)) start(services, channel);
    },
    idle: async () => void (await Promise.all(underWay.values())),
  };
}

const isFailing = ({ enabled, failures, quotaSpent }: AlertChannel) =>
  enabled && failures >= (quotaSpent ? 1 : FAILURES_WORTH_AN_ALERT);

function failingCondition(channels: AlertChannel[]): Condition[] {
  const failing = channels.filter(isFailing);
  if (failing.length === 0) return [];
  const causes = failing.map(({ name, lastError }) => `"${name}": ${lastError}.`).join(" ");
  return [{ kind: "alerts_failing", message: `${causes} The alerts are kept, and sent again.` }];
}
