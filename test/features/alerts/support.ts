import { onTestFinished } from "vitest";
import { createCourier } from "../../../server/features/alerts/courier";
import { GROUPING_MS } from "../../../server/features/alerts/deliver";
import { raiseCondition } from "../../../server/store/conditions";
import { startFleet } from "../../support/fleet";
import { startReceiver } from "../../support/receiver";

export const SECRET = "a-signing-secret-for-tests";

export async function startAlertingFleet(options = {}) {
  const fleet = await startFleet(options);
  const courier = createCourier();
  let made = 0;

  async function deliver() {
    await courier.dispatch(fleet.services);
    await courier.idle();
  }
  return Object.assign(fleet, {
    deliver,
    /** Waits out the grouping, and delivers. */
    async flush(ms = GROUPING_MS) {
      fleet.clock.advance(ms);
      await deliver();
    },
    raise: (kind, message = "Something is wrong", subject = {}) =>
      raiseCondition(fleet.services, { kind, message, ...subject }),
    channels: async () => (await fleet.api.query("alerts.list")).channels,
    /** A channel, and the receiver behind it. */
    async listen(kind = "webhook", fields = {}) {
      const receiver = await startReceiver();
      onTestFinished(receiver.close);
      const secret = kind === "webhook" ? SECRET : undefined;
      const input = { name: `${kind} ${++made}`, kind, url: receiver.url, secret, ...fields };
      const { id } = await fleet.api.mutate("alerts.create", input);
      return Object.assign(receiver, {
        id,
        heard: () => receiver.alerts().map(({ kind, status }) => `${kind} ${status}`),
      });
    },
  });
}
