import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { asFailure, EXIT, NoLocalManager } from "../../../server/cli/remote/failures";
import { findManager } from "../../../server/cli/remote/find-manager";
import { callManager, managerAddress } from "../../../server/cli/remote/transport";
import { ADMIN_TOKEN, startFleet } from "../../support/fleet";
import { freePort } from "../../support/ports";
import { publish } from "./support";

const sessionOf = async (options, env = {}) => (await findManager(options, env)).client.auth.session.query();
const failureOf = (options, env = {}) => sessionOf(options, env).catch(asFailure);

async function stranger(answer) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

test("a manager is found by its data, on either database, and again after a restart", async () => {
  const fleet = await startFleet();
  const { dataDir } = fleet.services.config;
  const env = { DATA_DIR: dataDir };
  await expect(findManager({}, env)).rejects.toThrow(NoLocalManager);

  const DATABASE_URL = "postgres://fleet:password@database.example/fleet";
  const replicas = [
    await publish(fleet, { databaseUrl: DATABASE_URL }),
    await publish(fleet, { databaseUrl: DATABASE_URL }),
  ];
  await replicas[1].close();
  expect(await sessionOf({}, { ...env, DATABASE_URL })).toMatchObject({ name: "command line", role: "operator" });
  await expect(findManager({}, { ...env, DATABASE_URL: `${DATABASE_URL}2` })).rejects.toThrow(NoLocalManager);
  await replicas[0].close();

  mkdirSync(join(dataDir, "live"));
  const first = await publish(fleet);
  expect(statSync(join(dataDir, "live.control")).mode & 0o077).toBe(0);
  const { client } = await findManager({}, env);
  await first.close();
  await expect(client.auth.session.query()).rejects.toThrow("cannot be reached");
  await publish(fleet);
  expect(await client.auth.session.query()).toMatchObject({ role: "operator" });

  // A token gets no more than it allows, and another address gets nothing of the local secret.
  const { token } = await fleet.api.mutate("tokens.create", { name: "screen", role: "viewer" });
  expect(await sessionOf({ token }, env)).toMatchObject({ role: "viewer" });
  const elsewhere = await stranger((response) => response.end());
  await failureOf({ url: elsewhere.url }, env);
  expect(elsewhere.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);

  expect(await sessionOf({ url: ` ${fleet.url.replace("http://", "")}/ `, token: ADMIN_TOKEN })).toMatchObject({
    name: "admin",
  });
  expect(await failureOf({ url: fleet.url, token: "wrong" })).toMatchObject({ exitCode: EXIT.notAllowed });
  expect((await failureOf({ url: fleet.url })).message).toMatch(/needs a token.*--token/);
  expect((await failureOf({ url: "" }, env)).message).toBe("--url is empty");
});

test("a demo is found, but never in place of a live fleet whose manager has crashed", async () => {
  const fleet = await startFleet();
  const { env } = await publish(fleet, { demo: true });
  expect((await findManager({}, env)).local.demo).toBe(true);

  mkdirSync(join(env.DATA_DIR, "live"));
  const heir = await stranger((response) => response.end("<html>"));
  const [demoFile] = readdirSync(env.DATA_DIR).filter((name) => name.endsWith(".control"));
  const leftover = { ...JSON.parse(readFileSync(join(env.DATA_DIR, demoFile), "utf8")), url: heir.url, secret: "old" };
  writeFileSync(join(env.DATA_DIR, "live.control"), JSON.stringify(leftover));

  await expect(findManager({}, env)).rejects.toThrow(/No manager is running.*add --demo/);
  expect((await findManager({ demo: true }, env)).local.demo).toBe(true);
});

test("whatever answers in a manager's place is named", async () => {
  const proxy = await stranger((response) => response.writeHead(502).end("<html>Bad Gateway</html>"));
  const gate = await stranger((response) => response.writeHead(302, { location: proxy.url }).end());
  const stalled = await stranger(() => {});
  const unreachable = (message) => ({ exitCode: EXIT.unreachable, message: expect.stringMatching(message) });

  expect(await failureOf({ url: gate.url })).toMatchObject(unreachable("redirects to"));
  expect(proxy.requests).toEqual([]);
  expect(await failureOf({ url: proxy.url })).toMatchObject(unreachable("HTTP 502 and an HTML page"));
  expect(await failureOf({ url: proxy.url.replace("http", "https") })).toMatchObject(unreachable("Write http://"));
  expect(await failureOf({ url: `127.0.0.1:${await freePort()}` })).toMatchObject(unreachable("ECONNREFUSED"));
  await expect(callManager("it", stalled.url, { method: "POST" }, 20)).rejects.toMatchObject(
    unreachable("no answer.*may have been carried out"),
  );
});

test("an address is taken as people paste it", () => {
  expect(managerAddress("Fleet.Example.com")).toBe("https://fleet.example.com");
  expect(managerAddress("localhost:3000")).toBe("http://localhost:3000");
  expect(managerAddress("http://example.com/fleet/api/trpc/?x")).toBe("http://example.com/fleet");
  expect(() => managerAddress("ftp://example.com")).toThrow("must look like");
});

test("--demo never leads to an address", async () => {
  await expect(findManager({ url: "http://127.0.0.1:9", demo: true }, {})).rejects.toThrow("Give --url or --demo");
});
