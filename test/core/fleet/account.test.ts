import { eq } from "drizzle-orm";
import { expect, onTestFinished, test } from "vitest";
import { startSimulator } from "../../../server/simulator";
import { fleetAccount } from "../../../server/store/fleet-account";
import { records } from "../../../server/store/schema";
import { beatAll, conditionOf, destroys, failAlways, order, PAST_GRACE, quickFleet, spend, unmanaged } from "./support";

async function anotherVast(fleet, accountId) {
  const vast = await startSimulator({ clock: fleet.clock, machines: 0, apiKey: "another-key", quirks: { accountId } });
  onTestFinished(vast.close);
  return { vast, env: { VAST_API_KEY: vast.apiKey, VAST_URL: vast.url } };
}

async function fleetWithAnotherKey() {
  const fleet = await quickFleet();
  const workers = await fleet.runMany(3, { offer: { dph_total: 0.5 } });
  await fleet.tick();
  const { vast, env } = await anotherVast(fleet, 777);
  await fleet.restart(undefined, env);
  return { fleet, workers, other: vast };
}

test("another account's key makes the inventory unknown, and the right key finds the fleet whole", async () => {
  const { fleet, workers, other } = await fleetWithAnotherKey();
  await order(fleet, "kill", workers[0]);
  await fleet.pass(PAST_GRACE);

  expect(await fleet.status()).toMatchObject({ inventory: { known: false }, account: { id: 123_456, otherId: 777 } });
  expect((await conditionOf(fleet, "wrong_account")).message).toMatch(/account 777.*account 123456/);
  expect([await fleet.states(), await spend(fleet)]).toEqual([["killed", "running", "running"], expect.closeTo(1.5)]);
  await expect(fleet.request()).rejects.toThrow(/another Vast account/);
  expect(new Set(other.calls.map(({ operation }) => operation))).toEqual(new Set(["user"]));

  await fleet.restart();
  await fleet.pass(PAST_GRACE);
  expect(fleet.vast.rentals().map(({ id }) => id)).toEqual(workers.slice(1).map(({ vastId }) => vastId));
  expect(await fleet.conditions()).toEqual([]);
});

test("a move names the new account, writes the old one's instances off, and destroys nothing", async () => {
  const { fleet, workers } = await fleetWithAnotherKey();
  await fleet.tick();
  const move = (accountId) => fleet.api.mutate("vast.moveAccount", { accountId });

  await expect(move(123_456)).rejects.toMatchObject({ code: "CONFLICT" });
  expect([await move(777), await move(777)]).toEqual([{ writtenOff: 3 }, { writtenOff: 0 }]);
  await fleet.tick();
  expect(await fleet.instance(workers[0].id)).toMatchObject({ killCode: "account_moved", billedDph: 0 });
  expect(await fleet.status()).toMatchObject({ inventory: { known: true }, conditions: [] });

  await fleet.restart();
  await move(123_456);
  await fleet.pass(PAST_GRACE);
  expect([destroys(fleet), await fleet.conditions()]).toEqual([[], ["orphaned"]]);
  expect(await unmanaged(fleet)).toHaveLength(3);
});

test("a new key of the same account is used once its account has been read", async () => {
  const fleet = await quickFleet();
  const { vast, env } = await anotherVast(fleet, 123_456);
  const mend = failAlways({ vast }, "user", { status: 500, body: "" });
  await fleet.restart(undefined, env);
  await fleet.tick();
  expect((await fleet.status()).inventory).toMatchObject({ known: false, error: expect.stringMatching(/key is new/) });

  mend();
  await fleet.tick();
  failAlways({ vast }, "user", { status: 500, body: "" });
  await fleet.restart(undefined, env);
  await fleet.tick();
  expect((await fleet.status()).inventory.known).toBe(true);
});

test("with no account on record, heartbeats overrule a list that lacks them, and a silent one is not destroyed later", async () => {
  const { fleet, workers } = await fleetWithAnotherKey();
  await fleet.services.db.delete(records).where(eq(records.key, fleetAccount.key));
  await fleet.pass(2 * PAST_GRACE, () => beatAll(workers.slice(0, 2)));
  expect(await fleet.states()).toEqual(["running", "running", "killed"]);
  expect((await fleet.instance(workers[0].id)).warning).toMatch(/still reports/);

  await fleet.restart();
  await fleet.tick();
  expect([(await fleet.status()).account.id, await fleet.conditions(), destroys(fleet)]).toEqual([
    123_456,
    ["orphaned"],
    [],
  ]);
});
