import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { closeServer, listen } from "../../server/api/http/listen";
import { embeddedTest } from "../support/database";
import { POSTGRES_URL } from "../support/postgres";
import { runCli, spawnCli, startManagerProcess } from "../support/process";
import { newInstallation, simulator } from "./support";

async function doctor(env, ...options) {
  const { code, stdout } = await runCli(["doctor", "--json", ...options], env);
  const { checks } = JSON.parse(stdout);
  const having = (status) => checks.filter((check) => check.status === status);
  return { code, failed: having("failed"), warnings: having("warning") };
}

async function freeAddress() {
  const server = createServer();
  const url = await listen(server, { host: "127.0.0.1", port: 0 }, "");
  await closeServer(server);
  return { PUBLIC_URL: url, PORT: new URL(url).port };
}

const finding = (name, detail, fix) => ({
  name,
  detail: expect.stringMatching(detail),
  fix: expect.stringMatching(fix),
});

test("a sound set-up passes, before its first start and while it runs", async () => {
  const vast = await simulator();
  const env = await newInstallation(vast, await freeAddress());
  const warnings = POSTGRES_URL ? [] : [finding("Database", /does not sync/, /use PostgreSQL/)];

  expect(await doctor(env)).toMatchObject({ code: 0, failed: [], warnings });
  expect(readdirSync(env.DATA_DIR)).toEqual([]);
  expect(vast.calls.map((call) => call.operation)).toEqual(["list", "user"]);

  await startManagerProcess(env);
  expect(await doctor(env)).toMatchObject({ code: 0, failed: [], warnings });
});

test("a wrong key, an unusable database and a URL that leads elsewhere each get their fix", async () => {
  const vast = await simulator();
  const env = await newInstallation(vast, { VAST_API_KEY: "a-mistyped-key", PUBLIC_URL: vast.url });
  const broken = POSTGRES_URL ? { DATABASE_URL: `${env.DATABASE_URL}_typo` } : { DATA_DIR: import.meta.filename };

  expect(await doctor({ ...env, ...broken })).toMatchObject({
    code: 1,
    failed: [
      finding("Vast key", /Vast answered 40/, /Copy VAST_API_KEY again/),
      finding("Database", /does not exist|not a directory/, /DATABASE_URL|DATA_DIR/),
      finding("Public URL", /something else answers/, /Forward it to/),
    ],
  });
});

embeddedTest("a two-factor login is asked for, and one given here serves the manager", async () => {
  const vast = await simulator({ quirks: { twoFactor: true } });
  const env = await newInstallation(vast, await freeAddress());
  const needed = (detail) => ({ code: 1, failed: [finding("Vast login", detail, /doctor --code CODE/)] });

  expect(await doctor(env)).toMatchObject(needed(/wants a two-factor login/));
  expect(readdirSync(env.DATA_DIR)).toEqual([]);
  expect(await doctor(env, "--code", vast.twoFactor.backupCodes[0])).toMatchObject({ code: 0 });
  const { api } = await startManagerProcess(env);
  await expect.poll(async () => (await api.query("fleet.status")).inventory.known).toBe(true);

  vast.twoFactor.endSessions();
  expect(await doctor(env, "--code", "AAAA-BBBB-CCCC")).toMatchObject(needed(/not accepted/));
  expect(await doctor(env, "--method", "email")).toMatchObject(needed(/has sent a code by email/));
  expect(await doctor(env, "--method", "email", "--code", vast.twoFactor.sent.email.code)).toMatchObject({ code: 0 });
  await expect.poll(async () => (await api.query("fleet.status")).conditions).toEqual([]);
  expect(vast.calls.filter((call) => call.operation === "login")).toHaveLength(3);
});

embeddedTest("with only a key the link is SSH, which needs no address", async () => {
  const { code, stdout } = await runCli(["doctor"], await newInstallation(await simulator(), { PUBLIC_URL: "" }));

  expect([code, stdout]).toEqual([0, expect.stringMatching(/ok +Worker link +The manager dials/)]);
  expect(stdout).not.toContain("Public URL");
});

embeddedTest("an empty account and a missing public URL fail", async () => {
  const env = await newInstallation(await simulator({ credit: 0 }), { PUBLIC_URL: "", WORKER_LINK: "url" });

  expect((await doctor(env)).failed).toMatchObject([
    finding("Vast key", /\$0\.00/, /Top the account up/),
    finding("Public URL", /not set/, /Set PUBLIC_URL/),
  ]);
});

embeddedTest("--rent asks, proves every step with no manager running, and records no secret", async () => {
  const vast = await simulator({ workers: true, quirks: { stopSeconds: 0, twoFactor: true } });
  vast.addOffer({ dph_total: 0.1 });
  const env = await newInstallation(vast, { ...(await freeAddress()), VAST_TOTP_SECRET: vast.twoFactor.totpSecret });
  const file = `${env.DATA_DIR}/exchange.json`;

  const command = spawnCli(["doctor", "--rent", "--record", file], env, undefined, "pipe");
  await expect.poll(() => command.output.stderr, { timeout: 120_000 }).toMatch(/\$0\.25.*Rent it\?/s);
  expect(vast.history()).toEqual([]);
  command.child.stdin.write(" Yes\n");
  const { code, stdout } = await command.exited;

  expect(code, stdout).toBe(0);
  expect(stdout).toMatch(/held +register.*held +confirm.*is destroyed/s);
  expect(vast.rentals()).toEqual([]);
  const secrets = [vast.apiKey, ...vast.twoFactor.sessionKeys(), "fleet@example.com"];
  for (const secret of secrets) expect(readFileSync(file, "utf8")).not.toContain(secret);
});

embeddedTest("--rent takes silence for no, and destroys on Ctrl+C, however often it is pressed", async () => {
  const vast = await simulator({ bootSeconds: 600, quirks: { destroySeconds: 1 } });
  vast.addOffer({ dph_total: 0.1 });
  const env = await newInstallation(vast, await freeAddress());
  expect(await runCli(["doctor", "--rent"], env)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Nothing was/),
  });

  const command = spawnCli(["doctor", "--rent", "--yes", "--json"], env);
  await expect.poll(() => vast.rentals(), { timeout: 120_000 }).toHaveLength(1);
  command.child.kill("SIGINT");
  await expect.poll(() => command.output.stderr).toContain("Interrupted");
  const { code, stdout } = await command.stop("SIGINT");

  expect([code, JSON.parse(stdout).trial.outcome]).toEqual([1, "destroyed"]);
  expect(vast.rentals()).toEqual([]);
});
