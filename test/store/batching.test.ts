import { eq, sql } from "drizzle-orm";
import { expect, test, vi } from "vitest";
import { WORKER } from "../../server/store";
import { findInstances, saveHeartbeat, transitionAll } from "../../server/store/instances";
import { instances } from "../../server/store/schema";
import { startFleet } from "../support/fleet";
import { POSTGRES_URL } from "../support/postgres";

async function startThree() {
  const fleet = await startFleet();
  await fleet.runMany(3);
  const { db } = fleet.services;
  const progress = async () => (await findInstances(db, undefined)).map((row) => row.progress);
  const save = (row, beat) => saveHeartbeat(fleet.services, row, beat);
  return { db, rows: await findInstances(db, undefined), progress, save };
}

test("heartbeats that arrive together share a statement, and each keeps its own values", async () => {
  const { db, rows, progress, save } = await startThree();
  await save(rows[1], { progress: 0.5 });
  const execute = vi.spyOn(db, "execute");

  await Promise.all([
    save(rows[0], { progress: 0.1 }),
    save(rows[1], { counted: 7 }),
    save(rows[2], { progress: 0.3 }),
  ]);

  expect(execute).toHaveBeenCalledOnce();
  expect(await progress()).toEqual([0.1, 0.5, 0.3]);
});

test("one that is out of date, or that the database refuses, costs the others nothing", async () => {
  const { rows, progress, save } = await startThree();
  const results = await Promise.allSettled([
    save({ ...rows[0], version: 0 }, { progress: 0.1 }),
    save(rows[1], { progress: 0.2, scriptVersion: 2 ** 40 }),
    save(rows[2], { progress: 0.3 }),
  ]);
  expect(results.map(({ status, value }) => value ?? status)).toEqual([false, "rejected", true]);
  expect(await progress()).toEqual([null, null, 0.3]);
});

test.skipIf(!POSTGRES_URL)("one whose row is locked waits alone", async () => {
  const fleet = await startFleet({ realTime: true });
  const [locked, free] = await fleet.runMany(2);
  let waiting;
  await fleet.services.db.transaction(async (db) => {
    await db.select({ one: sql`1` }).from(instances).where(eq(instances.id, locked.id)).for("update");
    waiting = locked.report("heartbeat", { progress: 0.1 });
    await Promise.all([free.report("heartbeat"), free.report("heartbeat")]);
    await free.report("heartbeat", { progress: 0.2 });
    expect((await fleet.instance(locked.id)).progress).toBeNull();
  });
  await waiting;
  expect((await findInstances(fleet.services.db, undefined)).map((row) => row.progress)).toEqual([0.1, 0.2]);
});

test.runIf(POSTGRES_URL)("first registrations wait for no statement that refers to their rows", async () => {
  const { db, rows } = await startThree();
  await db.update(instances).set({ runnerId: null });
  const change = { to: "registered", actor: WORKER, reason: "The worker registered" };

  await db.transaction(async (sampling) => {
    // The lock that a foreign key takes. Two statements that each took it of several rows could deadlock.
    await sampling.execute(sql`select from instances for key share`);
    const moved = await db.transaction(async (registering) => {
      await registering.execute(sql`set local lock_timeout = '2s'`);
      return transitionAll(
        registering,
        rows.map((instance) => ({ instance, change, at: new Date() })),
      );
    });
    expect(new Set(moved.map(({ runnerId }) => runnerId)).size).toBe(3);
  });
});
