import { expect, test } from "vitest";
import { instances, unmanaged } from "../../../server/store/schema";
import { WORKLOAD } from "../../support/fleet";
import { failAlways, order, quickFleet } from "./support";

const VARIABLE = 'pa55 "word"/of+the&worker';
const workload = {
  env: { DB_PASSWORD: VARIABLE },
  onstart: "run --key=onstart-secret",
  registry: { username: "fleet", password: "registry-password" },
};

/** Gathers what a browser, an operator's script, the log or the database could show. */
async function watch(fleet) {
  const seen = [];
  fleet.services.logLines.on("line", (line) => seen.push(line));
  const dashboard = await fleet.dashboard();
  dashboard.socket.onAny((_, payload) => seen.push(payload));
  return {
    keep: (error) => seen.push(error.message),
    async text() {
      const { db } = fleet.services;
      const events = await fleet.events();
      await expect.poll(() => dashboard.events.at(-1)?.seq).toBe(events.at(-1).seq);
      const replies = ["instances.list", "fleet.status", "hosts.bans", "hosts.results"].map((name) =>
        fleet.api.query(name),
      );
      const tables = [instances, unmanaged].map((table) => db.select().from(table));
      return JSON.stringify([seen, events, await Promise.all([...replies, ...tables])]);
    },
  };
}

const expectNone = (text, secrets) => expect(secrets.filter((secret) => text.includes(secret))).toEqual([]);

test("secrets in the text of Vast's errors are masked everywhere", async () => {
  const fleet = await quickFleet({ workload });
  const [stopped, killed] = await fleet.runMany(2);
  const watcher = await watch(fleet);
  const { apiKey: containerKey } = fleet.vast.rental(killed.vastId);
  const secrets = [fleet.vast.apiKey, killed.token, containerKey, workload.onstart, "registry-password"];
  const msg = `Cannot use ${[...secrets, VARIABLE, encodeURIComponent(VARIABLE), JSON.stringify(VARIABLE)].join(" ")}`;
  await fleet.request();

  failAlways(fleet, undefined, { status: 400, body: { success: false, msg } });
  await order(fleet, "stop", stopped);
  await order(fleet, "kill", killed);
  await fleet.api.query("offers.search", { workload: WORKLOAD }).catch(watcher.keep);
  await fleet.request().catch(watcher.keep);
  await fleet.pass(120);

  const text = await watcher.text();
  expect(await fleet.conditions()).toHaveLength(3);
  expect(text).toContain("Cannot use [redacted]");
  expectNone(text, [...secrets, "pa55"]);
});

test("secrets that Vast echoes or a worker quotes are masked everywhere", async () => {
  const fleet = await quickFleet({ workload });
  const watcher = await watch(fleet);
  const [broken, talkative] = [await fleet.rent(), await fleet.run()];
  fleet.vast.addRental({ env: { KEY: "a-strangers-key" }, onstart: "a-strangers-script" });

  fleet.vast.patch(broken.vastId, {
    actual_status: "created",
    status_msg: `OCI runtime create failed: env ${VARIABLE} ${broken.token}`,
  });
  await talkative.report("failed", { reason: `${talkative.token} ${VARIABLE}` });
  await fleet.tick();

  const text = await watcher.text();
  expect(text).toContain("OCI runtime create failed: env [redacted] [redacted]");
  expectNone(text, ["pa55", "onstart-secret", "a-strangers", "jupyter-", broken.token, talkative.token]);
});

test("the Vast key does not go to a rental", async () => {
  const fleet = await quickFleet({ workload });
  const { vastId } = await fleet.rent();

  expectNone(JSON.stringify(fleet.vast.rental(vastId).body), [fleet.vast.apiKey]);
});
