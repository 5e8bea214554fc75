import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../server/lib/clock";
import { clearCondition } from "../../../server/store/conditions";
import { startAlertingFleet } from "./support";

/** Its clock starts just after midnight UTC, when ntfy's day does. */
async function startAtMidnight() {
  const fleet = await startAlertingFleet();
  fleet.clock.advance(DAY - (fleet.clock.now().getTime() % DAY) + MINUTE);
  return fleet;
}

test("a day of flapping and reminders leaves ntfy's 250 messages room for a new condition", async () => {
  const fleet = await startAtMidnight();
  const ntfy = await fleet.listen("ntfy");
  for (let round = 0; round < 280; round++) {
    await fleet.raise("teardown_stuck", "It still bills", { instanceId: 1 });
    if (round % 2) await fleet.raise("workers_dead");
    else await clearCondition(fleet.services, { kind: "workers_dead" });
    await fleet.raise("order_stuck", "Not taken", { instanceId: round + 1 });
    await fleet.flush(5 * MINUTE);
  }
  expect(ntfy.taken.length).toBeGreaterThan(150);
  expect(ntfy.taken.length).toBeLessThan(215);

  await fleet.raise("credit_spent", "No credit is left");
  await fleet.flush();
  expect(ntfy.taken.at(-1).body).toContain("No credit is left");
});

test("routine alerts wait and go together, behind critical ones, and only on ntfy", async () => {
  const fleet = await startAtMidnight();
  const [ntfy, slack] = [await fleet.listen("ntfy"), await fleet.listen("slack")];
  for (let instanceId = 1; instanceId <= 40; instanceId++) {
    await fleet.raise("start_failed", `Start ${instanceId} failed`, { instanceId });
    await fleet.flush();
  }
  expect([ntfy.taken.length, slack.taken.length]).toEqual([30, 40]);
  await fleet.flush(12 * MINUTE);
  expect(ntfy.taken.at(-1).headers.title).toBe("vast-manager: 10 alerts");

  for (const instanceId of [1, 2]) {
    await fleet.raise("teardown_stuck", `Instance ${instanceId} still bills`, { instanceId });
    await fleet.flush();
    expect(ntfy.taken.at(-1).body).toContain(`Instance ${instanceId} still bills`);
  }
});

test("channels on one ntfy server share its messages", async () => {
  const fleet = await startAtMidnight();
  const ntfy = await fleet.listen("ntfy");
  await fleet.listen("ntfy", { url: `${ntfy.url}-too` });
  for (let instanceId = 1; instanceId <= 20; instanceId++) {
    await fleet.raise("start_failed", "It failed", { instanceId });
    await fleet.flush();
  }
  expect(ntfy.taken).toHaveLength(30);
});

test("a spent quota is named to the other channels at once, and alerts follow when it renews", async () => {
  const fleet = await startAtMidnight();
  const [ntfy, other] = [await fleet.listen("ntfy"), await fleet.listen()];
  fleet.clock.advance(22.5 * HOUR);
  ntfy.reply = { status: 429, body: JSON.stringify({ code: 42908, http: 429, error: "limit reached" }) };
  await fleet.raise("hold", "Five kills are held");
  for (let minutes = 0; minutes < 88; minutes += 4) await fleet.flush(4 * MINUTE);
  expect(ntfy.tried).toHaveLength(2);
  expect(other.alerts()[1]).toMatchObject({ kind: "alerts_failing", message: expect.stringContaining("00:00 UTC") });

  ntfy.reply = { status: 200 };
  await fleet.flush(3 * MINUTE);
  expect(ntfy.taken[0].body).toContain("Five kills are held");
});

test.each([JSON.stringify({ code: 42901 }), "<html>".repeat(5_000)])("any other 429 is retried soon", async (body) => {
  const fleet = await startAtMidnight();
  const ntfy = await fleet.listen("ntfy");
  ntfy.reply = { status: 429, body };
  await fleet.raise("hold");
  await fleet.flush();
  await fleet.flush();
  expect(ntfy.tried).toHaveLength(2);
  expect((await fleet.channels())[0].lastError).toBe("It answered 429: too many messages");
});
