import { request as httpRequest } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { appRouter } from "../../../server/api/routers";
import { workerReports } from "../../../server/api/routers/worker-reports";
import { readConfig } from "../../../server/cli/wiring/config";
import { startManager } from "../../../server/cli/wiring/manager";
import { DAY, MINUTE } from "../../../server/lib/clock";
import { startSimulator } from "../../../server/simulator";
import { connectDashboard } from "../../support/client";
import { emptyDatabase } from "../../support/database";
import { ADMIN_TOKEN, startFleet } from "../../support/fleet";

const PROCEDURES = Object.entries(appRouter._def.procedures).map(([path, { _def }]) => ({ path, type: _def.type }));
const REPORTS = Object.keys(workerReports).map((name) => `instances.${name}`);

/** The procedures that do not turn this client away. */
async function openTo(client) {
  const open = [];
  for (const { path, type } of PROCEDURES) {
    const code = await (type === "query" ? client.query(path) : client.mutate(path, null)).then(
      () => "OK",
      (error) => error.code,
    );
    if (code !== "UNAUTHORIZED" && code !== "FORBIDDEN") open.push(path);
  }
  return open.sort();
}

const tokenWith = (fleet, role) => fleet.api.mutate("tokens.create", { name: `a ${role}`, role });

async function signIn(fleet, token = ADMIN_TOKEN) {
  const response = await fetch(`${fleet.url}/auth/sign-in`, { method: "POST", body: JSON.stringify({ token }) });
  const setCookie = response.headers.get("set-cookie");
  return { status: response.status, setCookie, cookie: setCookie?.split(";")[0] };
}

const readSettings = async (url, headers) => (await fetch(`${url}/api/trpc/settings.get`, { headers })).status;

describe("every procedure", () => {
  test("refuses a caller without a token", async () => {
    const fleet = await startFleet();
    expect(await openTo(fleet.as(undefined))).toEqual([]);
    expect((await fetch(`${fleet.url}/healthz`)).status).toBe(200);
  });

  test("but its own reports refuses a worker", async () => {
    const fleet = await startFleet();
    const { token } = await fleet.rent();
    expect(await openTo(fleet.as(token))).toEqual([...REPORTS].sort());
  });

  test("that changes the fleet refuses a viewer", async () => {
    const fleet = await startFleet();
    const open = await openTo(fleet.as((await tokenWith(fleet, "viewer")).token));
    const mutations = PROCEDURES.filter(({ type, path }) => type === "mutation" && open.includes(path));
    expect(mutations.map(({ path }) => path)).toEqual(["auth.signInLink"]);
    expect(open).toContain("instances.list");
    expect(open).not.toContain("tokens.list");
  });

  test("but demand.report refuses a demand token", async () => {
    const fleet = await startFleet();
    expect(await openTo(fleet.as((await tokenWith(fleet, "demand")).token))).toEqual(["demand.report"]);
  });
});

test("a socket needs a person's token", async () => {
  const fleet = await startFleet();
  for (const token of [undefined, "wrong", (await fleet.rent()).token, (await tokenWith(fleet, "demand")).token]) {
    await expect(connectDashboard(fleet.url, { token })).rejects.toThrow(/sign in/i);
  }
});

test("events name who acted", async () => {
  const fleet = await startFleet();
  const { token } = await fleet.api.mutate("tokens.create", { name: "night shift", role: "operator" });
  const { id } = await fleet.rent();
  await fleet.as(token).mutate("instances.kill", { id });
  expect((await fleet.events()).at(-1)).toMatchObject({ to: "killed", actor: "operator:night shift" });
});

test("revoking a token ends its calls, cookies and sockets, and no one else's", async () => {
  const fleet = await startFleet();
  const { id, token } = await tokenWith(fleet, "viewer");
  const { cookie } = await signIn(fleet, token);
  const [theirs, ours] = [await fleet.dashboard({ token }), await fleet.dashboard()];

  await fleet.api.mutate("tokens.revoke", { id });

  await expect.poll(() => theirs.socket.connected).toBe(false);
  expect(ours.socket.connected).toBe(true);
  await expect(fleet.as(token).query("settings.get")).rejects.toMatchObject({ code: "UNAUTHORIZED" });
  expect(await readSettings(fleet.url, { cookie })).toBe(401);
});

test("changing ADMIN_TOKEN shuts the old one out", async () => {
  const fleet = await startFleet();
  await fleet.restart(undefined, { ADMIN_TOKEN: "the-next-operator-token" });
  await expect(fleet.api.query("settings.get")).rejects.toMatchObject({ code: "UNAUTHORIZED" });
  expect(await fleet.as("the-next-operator-token").query("auth.session")).toMatchObject({ role: "operator" });
});

describe("the sign-in cookie", () => {
  test("is HttpOnly and SameSite, and lasts 30 days", async () => {
    const fleet = await startFleet();
    const { setCookie, cookie } = await signIn(fleet);
    expect(setCookie).toMatch(/HttpOnly; SameSite=Strict/);
    expect(await readSettings(fleet.url, { cookie, origin: fleet.url })).toBe(200);
    fleet.clock.advance(31 * DAY);
    expect(await readSettings(fleet.url, { cookie })).toBe(401);
  });

  test.each([{ origin: "http://other.example" }, { origin: "null" }, { "sec-fetch-site": "cross-site" }])(
    "counts for nothing with %o",
    async (headers) => {
      const fleet = await startFleet();
      const { cookie } = await signIn(fleet);
      expect(await readSettings(fleet.url, { cookie, ...headers })).toBe(403);
      await expect(connectDashboard(fleet.url, {}, { extraHeaders: { cookie, ...headers } })).rejects.toThrow();
    },
  );

  test("ends at sign-out, with that browser's socket only", async () => {
    const fleet = await startFleet();
    const { cookie } = await signIn(fleet);
    const browser = await connectDashboard(fleet.url, {}, { extraHeaders: { cookie } });
    const script = await fleet.dashboard();
    await fetch(`${fleet.url}/auth/sign-out`, { method: "POST", headers: { cookie } });
    await expect.poll(() => browser.socket.connected).toBe(false);
    expect(await readSettings(fleet.url, { cookie })).toBe(401);
    expect(script.socket.connected).toBe(true);
  });
});

test("a sign-in link works once, and for five minutes", async () => {
  const fleet = await startFleet();
  const follow = async ({ path }) => (await fetch(fleet.url + path, { redirect: "manual" })).headers;
  const [link, lateLink] = [await fleet.api.mutate("auth.signInLink"), await fleet.api.mutate("auth.signInLink")];

  expect(await readSettings(fleet.url, { cookie: (await follow(link)).get("set-cookie").split(";")[0] })).toBe(200);
  expect((await follow(link)).get("location")).toBe("/sign-in?expired");
  fleet.clock.advance(6 * MINUTE);
  expect((await follow(lateLink)).get("set-cookie")).toBeNull();
});

describe("a browser's sign-in link", () => {
  async function browser() {
    const fleet = await startFleet();
    const { cookie } = await signIn(fleet);
    const post = (path) =>
      fetch(fleet.url + path, { method: "POST", headers: { cookie, "content-type": "application/json" }, body: "{}" });
    return {
      fleet,
      cookie,
      post,
      newCode: async () => (await (await post("/api/trpc/auth.signInLink")).json()).result.data,
      landing: async ({ path }, headers) =>
        (await fetch(fleet.url + path, { redirect: "manual", headers })).headers.get("location"),
    };
  }

  test("ends with a newer one, and at sign-out, and each step is logged", async () => {
    const { fleet, post, newCode, landing } = await browser();
    const [old, latest] = [await newCode(), await newCode()];
    expect([await landing(old), await landing(latest)]).toEqual(["/sign-in?expired", "/"]);
    const last = await newCode();
    await post("/auth/sign-out");
    expect(await landing(last)).toBe("/sign-in?expired");
    expect((await fleet.events({ types: ["token"], search: "signed" })).map(({ reason }) => reason)).toEqual([
      "admin signed in to a browser with the token",
      "admin signed in to a browser with a link",
      "admin signed out of a browser",
    ]);
  });

  test("leads a browser that is signed in to the dashboard, though it is used up", async () => {
    const { cookie, newCode, landing } = await browser();
    const link = await newCode();
    await landing(link);
    expect(await landing(link, { cookie })).toBe("/");
  });
});

describe("the demo", () => {
  async function startEmptyDemo(host) {
    const [database, vast] = [await emptyDatabase(), await startSimulator({ machines: 0 })];
    const demo = readConfig({ PORT: "0", HOST: host, VAST_URL: vast.url, LOG_LEVEL: "silent" });
    const manager = await startManager({ config: demo, database, pages: "none", lead: false });
    onTestFinished(() => manager.close().then(database.close).then(vast.close));
    return manager.url;
  }

  test("opens without signing in on loopback, but not through a proxy or another host name", async () => {
    const url = await startEmptyDemo("127.0.0.1");
    expect(await readSettings(url, {})).toBe(200);
    expect(await readSettings(url, { origin: "http://other.example" })).toBe(403);
    expect(await readSettings(url, { "x-forwarded-for": "203.0.113.9" })).toBe(401);
    const rebound = await new Promise((resolve) =>
      httpRequest(`${url}/api/trpc/settings.get`, { headers: { host: "other.example" } }, resolve).end(),
    );
    expect(rebound.resume().statusCode).toBe(401);
  });

  test("needs signing in when it listens on every address", async () => {
    expect(await readSettings(await startEmptyDemo("0.0.0.0"), {})).toBe(401);
  });
});
