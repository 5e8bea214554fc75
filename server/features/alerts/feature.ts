import type { Feature } from "../../core/monitor/jobs";
import { SECOND } from "../../lib/clock";
import { isAlertable } from "./alert";
import { learnChannelSecrets } from "./channels";
import { createCourier } from "./courier";

export const alerts: Feature = async ({ db, feed, redact, log }) => {
  // Another replica may save a channel.
  const unsubscribe = feed.subscribe((events) => {
    if (!events.some((event) => event.type === "alert_channel")) return;
    learnChannelSecrets(db, redact).catch((err) => log.warn({ err }, "Alert channels cannot be read"));
  });
  await learnChannelSecrets(db, redact);
  const courier = createCourier();
  return {
    jobs: [{ name: "deliver alerts", everyMs: 2 * SECOND, wakeOn: isAlertable, run: courier.dispatch }],
    stop() {
      unsubscribe();
      return courier.idle();
    },
  };
};
