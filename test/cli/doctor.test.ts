import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { closeServer, listen } from "../../server/http/listen";
import { POSTGRES_URL } from "../support/postgres";
import { runCli, startManagerProcess } from "../support/process";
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

test("a two-factor login is asked for, and one given here serves the manager", async () => {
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

test("an empty account and a missing public URL fail", async () => {
  const env = await newInstallation(await simulator({ credit: 0 }), { PUBLIC_URL: "" });

  expect((await doctor(env)).failed).toMatchObject([
    finding("Vast key", /\$0\.00/, /Top the account up/),
    finding("Public URL", /not set/, /Set PUBLIC_URL/),
  ]);
});
