import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { DAY } from "../../../server/lib/clock";
import { appendEvent, exclusively } from "../../../server/store/events/append";
import { SYSTEM } from "../../../server/store/shapes/events";
import { startFleet } from "../../support/fleet";
import { POSTGRES_URL } from "../../support/postgres";

const note = (store, reason) => appendEvent(store, SYSTEM, { type: "settings", changed: [], reason });
const seqs = (events) => events.map((event) => event.seq);

test("every dashboard gets a transition in the documented shape", async () => {
  const fleet = await startFleet();
  const dashboards = [await fleet.dashboard(), await fleet.dashboard()];
  const worker = await fleet.rent();
  await worker.report("register");
  for (const { events } of dashboards) {
    await expect
      .poll(() => events.at(-1))
      .toMatchObject({
        seq: expect.any(Number),
        at: fleet.clock.now().toISOString(),
        type: "transition",
        actor: "worker",
        instanceId: worker.id,
        from: "loading",
        to: "registered",
        reason: expect.any(String),
      });
  }
});

test("a client with a cursor gets what it missed once and in order, while more is being written", async () => {
  const fleet = await startFleet();
  const { seq: after } = await fleet.api.query("instances.list");
  await exclusively(fleet.services, async (locked) => {
    for (let count = 0; count < 1_200; count++) await note(locked, "missed");
  });

  const writing = Promise.all(Array.from({ length: 100 }, () => note(fleet.services, "meanwhile")));
  const dashboard = await fleet.dashboard({ after });
  await writing;
  await note(fleet.services, "last");

  await expect.poll(() => dashboard.events.at(-1)?.reason).toBe("last");
  expect(seqs(dashboard.events)).toEqual(seqs(await fleet.events({ after })));
});

test.skipIf(!POSTGRES_URL)("an event whose transaction commits late is not skipped", async () => {
  const fleet = await startFleet();
  const dashboard = await fleet.dashboard();
  const { db } = fleet.services;
  let early;
  await db.transaction(async (slow) => {
    await note({ ...fleet.services, db: slow }, "late");
    early = note(fleet.services, "early");
    const waiting = sql`select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`;
    await expect.poll(async () => (await db.execute(waiting)).length).toBeGreaterThan(0);
  });
  await early;
  await expect.poll(() => dashboard.events.map((event) => event.reason).slice(-2)).toEqual(["late", "early"]);
});

test("a cursor older than what is kept, or from another history, gets a reset and then live events", async () => {
  const fleet = await startFleet({ settings: { retentionDays: 1 } });
  fleet.clock.advance(2 * DAY);
  await fleet.runJob("prune");
  await note(fleet.services, "kept");

  for (const after of [1, 1_000_000]) {
    const dashboard = await fleet.dashboard({ after });
    await expect.poll(() => dashboard.received("reset").length).toBe(1);
    await note(fleet.services, `after ${after}`);
    await expect.poll(() => dashboard.events.at(-1)?.reason).toBe(`after ${after}`);
  }
});

test("a client that stops reading is dropped, and catches up whole when it returns", async () => {
  const fleet = await startFleet();
  const [slow, quick] = [await fleet.dashboard(), await fleet.dashboard()];
  const { seq: after } = await fleet.api.query("instances.list");
  const wire = slow.socket.io.engine.transport.ws;
  wire.pause();
  // Under the size at which messages are compressed, and together more than the kernel's buffers take.
  const EVENTS = 300;
  for (let count = 1; count <= EVENTS; count++) {
    await note(fleet.services, "x".repeat(100_000));
    await expect.poll(() => quick.events.filter(({ seq }) => seq > after).length, { interval: 1 }).toBe(count);
  }
  wire.resume();

  await expect.poll(() => slow.socket.connected).toBe(false);
  expect(slow.events.length).toBeLessThan(EVENTS);
  const back = await fleet.dashboard({ after: slow.events.at(-1).seq });
  await expect.poll(() => seqs([...slow.events, ...back.events])).toEqual(expect.arrayContaining(seqs(quick.events)));
});
