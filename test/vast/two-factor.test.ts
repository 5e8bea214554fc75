import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { createServices } from "../../server/cli/wiring/services";
import { demandLogins } from "../../server/demo/login";
import { HOUR, MINUTE, SECOND } from "../../server/lib/clock";
import { ERROR_REPLIES } from "../../server/simulator";
import { parseTotp } from "../../server/vast/totp";
import { allRows, backUp } from "../features/backup/support";
import { startFleet, WORKLOAD } from "../support/fleet";

const WRONG_SECRET = "A".repeat(32);

const logins = (fleet) => fleet.vast.calls.filter((call) => call.operation === "login");
const logIn = (fleet, input = {}) => fleet.api.mutate("vast.login", { code: fleet.vast.twoFactor.code(), ...input });
const advice = async (fleet) => (await fleet.status()).conditions.find(({ kind }) => kind === "two_factor")?.message;

/** A fleet whose account has just begun to want a login. `secretOf` gives its VAST_TOTP_SECRET. */
async function lockedOut(secretOf = undefined) {
  const fleet = await startFleet();
  if (secretOf) await fleet.restart(undefined, { VAST_TOTP_SECRET: secretOf(fleet.vast.twoFactor.totpSecret) });
  fleet.vast.quirks.twoFactor = true;
  return fleet;
}

async function replicaOf(fleet) {
  const { config, database, clock, signal } = fleet.services;
  const replica = await createServices({ config, database, clock, signal });
  onTestFinished(replica.feed.stop);
  return replica;
}

describe("by hand", () => {
  test("a demand is one condition, search goes on, and the login finishes a pending teardown", async () => {
    const fleet = await startFleet();
    const [doomed, healthy] = await fleet.runMany(2);
    fleet.vast.addOffer();
    fleet.vast.quirks.twoFactor = true;
    await fleet.api.mutate("instances.kill", { id: doomed.id });
    await fleet.pass(20);
    fleet.vast.faults.add({ operation: "list", reply: ERROR_REPLIES.badGateway, times: 2 });
    await fleet.pass(40);

    expect(await fleet.conditions()).toEqual(["two_factor"]);
    expect(await advice(fleet)).toMatch(/^Log in from the Fleet page.*VAST_TOTP_SECRET/);
    expect((await fleet.api.query("offers.search", { workload: WORKLOAD })).offers).toHaveLength(1);
    expect(await fleet.instance(doomed.id)).toMatchObject({ teardown: "pending" });

    await logIn(fleet, { code: ` ${fleet.vast.twoFactor.code().replace(/.../, "$& ")}\n` });
    expect(await fleet.conditions()).toEqual([]);
    await fleet.pass(20);
    expect(fleet.vast.rentals().map(({ id }) => id)).toEqual([healthy.vastId]);
    expect(await fleet.instance(doomed.id)).toMatchObject({ teardown: "confirmed" });
    const told = (await fleet.events()).filter(({ kind }) => kind === "two_factor");
    expect(told).toMatchObject([
      { status: "raised" },
      { status: "cleared", actor: expect.stringMatching(/^operator/) },
    ]);
  });

  test("no form of a lapse reads as a wrong key or as an instance gone", async () => {
    const fleet = await lockedOut();
    const { id } = fleet.vast.addRental();
    const { vast } = fleet.services;
    for (const call of [vast.show, vast.destroy, vast.show, vast.destroy]) {
      fleet.clock.advance(MINUTE);
      await logIn(fleet);
      fleet.vast.twoFactor.endSessions();
      await expect(call(id)).rejects.toMatchObject({ kind: "two_factor" });
    }
    await fleet.tick();
    expect(await fleet.conditions()).toEqual(["two_factor"]);

    fleet.vast.quirks.twoFactor = false;
    await fleet.tick();
    expect(await fleet.conditions()).toEqual([]);
  });

  test("an operator's call says to log in, and an enrolling worker's to try again", async () => {
    const fleet = await startFleet();
    const { id } = await fleet.rent();
    const { env } = await fleet.api.mutate("workloads.createEnrolmentToken", { name: WORKLOAD });
    const label = `C.${fleet.vast.addRental({ env }).id}`;
    fleet.vast.quirks.twoFactor = true;

    await expect(fleet.api.mutate("logs.fetchContainerLog", { id })).rejects.toThrow(/two-factor login first/);
    const enrolling = fleet.as(env.VAST_MANAGER_TOKEN).mutate("instances.register", { label });
    await expect(enrolling).rejects.toMatchObject({ code: "BAD_GATEWAY" });
  });

  test("the demo asks for its standing code, and gives it itself when no visitor does", async () => {
    const fleet = await startFleet();
    const seen = [];
    async function sleep(ms) {
      if (seen.length === 4) throw new Error("The demo has ended");
      await fleet.tick();
      seen.push(...(await fleet.conditions()), ms / MINUTE);
      fleet.clock.advance(ms);
    }
    await expect(demandLogins({ ...fleet.services, clock: { sleep } }, fleet.vast)).rejects.toThrow(/ended/);
    expect(seen).toEqual([15, "two_factor", 1, 15]);
  });

  test("the session serves a restart and another replica, but not another API key", async () => {
    const fleet = await lockedOut();
    const replica = await replicaOf(fleet);
    await logIn(fleet);
    await expect(replica.vast.credit()).resolves.toMatchObject({ dollars: 1_000_000 });

    await fleet.restart(undefined, { VAST_API_KEY: "another-key" });
    await fleet.tick();
    expect(await fleet.conditions()).toEqual(["key_refused"]);
    await fleet.restart();
    await fleet.tick();
    expect(await fleet.conditions()).toEqual([]);
    expect(logins(fleet)).toHaveLength(1);
  });

  test("takes a backup code, and codes sent by email or, twice, by SMS", async () => {
    const fleet = await lockedOut();
    const { backupCodes, sent } = fleet.vast.twoFactor;
    await expect(logIn(fleet, { code: backupCodes[0] })).rejects.toThrow(/needs the method backup_code/);
    await logIn(fleet, { method: "backup", code: backupCodes[0].replaceAll("-", " ") });

    await expect(logIn(fleet, { method: "email" })).rejects.toThrow(/No code has been sent by email/);
    expect(await fleet.api.mutate("vast.sendCode", { method: "email" })).toEqual({ method: "email" });
    await logIn(fleet, { method: "email", code: sent.email.code });
    for (const method of ["sms", "SMS"]) await fleet.api.mutate("vast.sendCode", { method });
    await logIn(fleet, { method: "sms", code: sent.sms.code, secret: sent.sms.secret });

    expect(logins(fleet).map((call) => call.status)).toEqual([200, 200, 200]);
  });

  test("two people with the same code spend it once", async () => {
    const fleet = await lockedOut();
    const replica = await replicaOf(fleet);
    const proof = { method: "totp", code: fleet.vast.twoFactor.code() };
    // Waiting for the other must take none of the virtual time in which a login is given up for dead.
    fleet.clock.sleep = () => new Promise(setImmediate);

    await Promise.all([fleet.services.vastSession.logIn(proof), replica.vastSession.logIn(proof)]);

    expect(logins(fleet)).toHaveLength(1);
    expect(replica.vastSession.key()).toBe(fleet.vast.twoFactor.sessionKeys()[0]);
  });

  test("bad input never reaches Vast, wrong codes are limited across restarts, and a lockout is named", async () => {
    const fleet = await lockedOut();
    const viewer = fleet.as((await fleet.api.mutate("tokens.create", { name: "v", role: "viewer" })).token);
    await expect(viewer.mutate("vast.login", { code: "123456" })).rejects.toMatchObject({ code: "FORBIDDEN" });
    await expect(logIn(fleet, { code: "12345" })).rejects.toThrow("code: must be six digits");
    await expect(logIn(fleet, { methd: "sms" })).rejects.toThrow(/methd/);
    const wrong = { method: "backup_code", code: "AAAA-BBBB-CCCC" };
    for (let tries = 0; tries < 5; tries++)
      await expect(logIn(fleet, wrong)).rejects.toMatchObject({ code: "BAD_REQUEST" });

    await fleet.restart();
    await expect(logIn(fleet)).rejects.toThrow("Too many failed logins: the limit is 5 in 5 min. Try again in 5 min.");
    expect(logins(fleet)).toHaveLength(5);
    fleet.clock.advance(6 * MINUTE);
    await expect(logIn(fleet)).rejects.toThrow(/Vast has locked the login/);
  });
});

describe("with VAST_TOTP_SECRET", () => {
  test.each([
    "jbsw y3dp ehpk 3pxp",
    "JBSW-Y3DP-EHPK-3PXP==",
    "otpauth://totp/vast.ai%3Auser%40example.com?secret=jbswy3dpehpk3pxp&issuer=vast.ai",
  ])("reads %s", (pasted) => expect(parseTotp(pasted).secret.base32).toBe("JBSWY3DPEHPK3PXP"));

  test("it logs in, and in again in the middle of a create, with no alarm and one rental", async () => {
    const fleet = await lockedOut((secret) => secret.toLowerCase());
    await fleet.pass(40);
    const id = await fleet.request();
    fleet.vast.twoFactor.endSessions();
    await fleet.tick();

    expect(await fleet.instance(id)).toMatchObject({ state: "loading" });
    expect(fleet.vast.history()).toHaveLength(1);
    expect(logins(fleet).map((call) => call.status)).toEqual([200, 200]);
    expect((await fleet.events()).filter(({ type }) => type === "condition")).toEqual([]);
  });

  test("replicas share one login, and a code is not used twice", async () => {
    const fleet = await lockedOut((secret) => secret);
    const replicas = [fleet.services, await replicaOf(fleet), await replicaOf(fleet)];
    fleet.clock.sleep = () => new Promise(setImmediate);
    const callAll = () => Promise.all(replicas.flatMap(({ vast }) => [vast.credit(), vast.listPage(null)]));

    await callAll();
    fleet.vast.twoFactor.endSessions();
    await expect(fleet.services.vast.credit()).rejects.toMatchObject({ kind: "two_factor" });
    expect(logins(fleet)).toHaveLength(1);
    fleet.clock.advance(30 * SECOND);
    await callAll();
    expect(logins(fleet)).toHaveLength(2);
  });

  test("a wrong one is tried three times, whatever restarts or runs beside it, and a new one at once", async () => {
    const fleet = await lockedOut(() => WRONG_SECRET);
    const replica = await replicaOf(fleet);
    await fleet.pass(100);
    expect(logins(fleet)).toHaveLength(1);
    expect(await advice(fleet)).toMatch(/VAST_TOTP_SECRET failed, and will be tried again/);

    for (let hour = 0; hour < 4; hour++) {
      fleet.clock.advance(HOUR);
      await replica.vast.credit().catch(() => {});
    }
    await fleet.restart(undefined, { VAST_TOTP_SECRET: WRONG_SECRET });
    await fleet.tick();
    expect(logins(fleet)).toHaveLength(3);
    expect(await advice(fleet)).toMatch(/no more are tried/);

    await fleet.restart(undefined, { VAST_TOTP_SECRET: fleet.vast.twoFactor.totpSecret });
    await fleet.pass(40);
    expect(await fleet.conditions()).toEqual([]);
  });

  test("logins that get no answer are spaced out, and never given up", async () => {
    const fleet = await lockedOut((secret) => secret);
    fleet.vast.faults.add({ operation: "login", reply: "drop", times: 4 });
    const credit = () => fleet.services.vast.credit().catch(() => null);
    while (!(await credit())) fleet.clock.advance(30 * SECOND);

    const seconds = logins(fleet).map(({ at }, _, [first]) => (at - first.at) / SECOND);
    expect(seconds).toEqual([0, 30, 90, 210, 450]);
  });

  test("neither secret reaches a log, a reply, the database or a backup", async () => {
    const fleet = await lockedOut((secret) => `otpauth://totp/vast?secret=${secret}`);
    const lines = [];
    fleet.services.logLines.on("line", (line) => lines.push(line));
    await fleet.tick();
    const secrets = [fleet.vast.twoFactor.totpSecret, ...fleet.vast.twoFactor.sessionKeys()];
    const echo = { status: 400, body: { msg: `Echo ${secrets.join(" ")}` } };
    fleet.vast.faults.add({ operation: "list", reply: echo, times: Infinity });
    await fleet.pass(60);

    const backup = gunzipSync(readFileSync(await backUp(fleet))).toString();
    const seen = JSON.stringify([lines, await fleet.status(), await allRows(fleet.services.database), backup]);
    expect(seen).toContain("Echo [redacted] [redacted]");
    for (const secret of secrets) expect(seen).not.toContain(secret);
    expect(backup).not.toContain("vast login");
  });
});
