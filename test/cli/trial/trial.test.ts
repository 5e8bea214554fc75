import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { bootsOfTrial, expectTrial, REGISTER_PATH, TRIAL_PATH } from "../../../server/api/routes/trial-witness";
import { trialBody } from "../../../server/cli/trial/terms";
import { runTrial } from "../../../server/cli/trial/trial";
import { dialWitness } from "../../../server/cli/trial-link";
import { accessVast } from "../../../server/cli/vast-access";
import { readConfig } from "../../../server/cli/wiring/config";
import { redactorFor } from "../../../server/cli/wiring/services";
import { queryOf } from "../../../server/core/workloads/query";
import { HOUR, MINUTE, systemClock } from "../../../server/lib/clock";
import { hashSecret, newSecret } from "../../../server/lib/secrets";
import { ERROR_REPLIES, startSimulator } from "../../../server/simulator";
import { startRecording } from "../../../server/vast/recording";
import { canRunScript, containerOf } from "../../features/workers/container";
import { canHost, hostRentals } from "../../features/workers/ssh/host";
import { virtualClock } from "../../support/clock";
import { embeddedTest } from "../../support/database";
import { startFleet } from "../../support/fleet";
import { tempDirectory } from "../../support/process";

const STRANGER = { label: "a-private-label", env: { DB_PASSWORD: "a-strangers-password" } };
const BARE_FAILURE = { status: 200, body: { success: false } };

/** A trial in virtual time, under Vast's rate limits, on an account that has another rental. */
async function setUp({ offer = {}, quirks = {}, machines = 0 } = {}) {
  const clock = virtualClock();
  const vast = await startSimulator({ clock, machines, bootSeconds: 60, rateLimits: true, quirks });
  onTestFinished(vast.close);
  const stranger = vast.addRental(STRANGER);
  const offers = machines ? [] : [vast.addOffer({ dph_total: 0.1, ...offer }), vast.addOffer({ dph_total: 0.2 })];
  const config = readConfig({ VAST_API_KEY: vast.apiKey, VAST_URL: vast.url });
  const redact = redactorFor(config);
  const file = join(tempDirectory(), "exchange.json");
  const rented = () => vast.history().filter(({ id }) => id !== stranger.id);
  const interruption = new AbortController();
  const slow = [];

  async function run({ record = false, ...parts } = {}) {
    const fetch = record ? startRecording(file, redact).fetch : undefined;
    const boots = async () => {
      const [{ id, boots, traits }] = rented();
      const length = traits.defect === "no_network" ? 0 : boots;
      return Array.from({ length }, (_, boot) => ({ label: `C.${id}`, bootId: String(boot) }));
    };
    const report = await runTrial({
      config,
      clock,
      connect: accessVast(config, redact, fetch, clock).client,
      signal: interruption.signal,
      query: queryOf(""),
      maxDollars: 0.25,
      token: newSecret("worker"),
      witness: { url: "http://127.0.0.1/trial", boots, silence: () => "No call came" },
      agree: async () => true,
      onFinding() {},
      onSlowTeardown: (_, problem) => slow.push(problem),
      ...parts,
    });
    expect(vast.rentals().map(({ id }) => id)).toEqual([stranger.id]);
    const having = (wanted) => report.findings.filter(({ status }) => status === wanted).map(({ step }) => step);
    return { ...report, broken: having("broken"), untested: having("untested") };
  }
  return { vast, clock, offers, file, rented, interruption, slow, run };
}

test("it rents the cheapest offer of a sampled market, for few rows, and draws no 429", async () => {
  const { vast, rented, run } = await setUp({ machines: 3_000 });
  const cheapest = vast.addOffer({ dph_total: 0.011 });

  const report = await run();

  expect(report).toMatchObject({ outcome: "destroyed", problem: null, broken: [], untested: [] });
  expect(rented()).toMatchObject([{ offerId: cheapest.id, boots: 2 }]);
  expect(vast.calls.filter(({ status }) => status === 429)).toEqual([]);
  const asked = vast.calls.filter(({ operation }) => operation === "search").map(({ body }) => body.limit);
  expect(Math.max(...asked)).toBeLessThan(100);
});

describe("nothing is rented", () => {
  test.each([
    ["without a yes", { agree: async () => false }, /not yes/],
    ["over the limit", { maxDollars: 0.02 }, /It takes --max-dollars 0\.0[56]/],
    ["when no offer matches", { query: queryOf("num_gpus=7") }, /No offer matches/],
  ])("%s", async (_, parts, problem) => {
    const { vast, run } = await setUp();
    expect(await run(parts)).toMatchObject({ outcome: "unrented", problem: expect.stringMatching(problem) });
    expect(vast.calls.map(({ operation }) => operation)).not.toContain("create");
  });

  test("when the account is refused, and no other offer is tried", async () => {
    const { vast, run } = await setUp({ quirks: { spendLimitDph: 0 } });
    expect(await run()).toMatchObject({ outcome: "unrented", broken: ["create"] });
    expect(vast.calls.filter(({ operation }) => operation === "create")).toHaveLength(1);
  });
});

test.each([
  ["is taken", {}, ERROR_REPLIES.gpuConflict],
  ["charges dearly for traffic", { inet_down_cost: 5 }, undefined],
])("it takes the next offer if the cheapest %s", async (_, offer, reply) => {
  const { vast, offers, rented, run } = await setUp({ offer });
  if (reply) vast.faults.add({ operation: "create", reply });
  expect(await run()).toMatchObject({ broken: [], untested: [] });
  expect(rented()).toMatchObject([{ offerId: offers[1].id }]);
});

describe("it rents once and destroys", () => {
  const create = (reply) => ({ fault: { operation: "create", reply, applied: true }, quirks: { unlistedListings: 3 } });
  test.each([
    ["after a lost reply", create("drop"), ["create"]],
    ["after a bare success: false", create(BARE_FAILURE), ["create"]],
    ["after a 429", { fault: { operation: "create", reply: ERROR_REPLIES.throttledText } }, []],
    ["what was rented but not started", { quirks: { createUnscheduled: true } }, ["create"]],
    ["what cannot be pulled", { offer: { defect: "pull_error" } }, ["boot"]],
    ["what never calls", { offer: { defect: "no_network" } }, ["register"]],
    ["what will not stop", { quirks: { stopSeconds: 3_600 } }, ["stop"]],
    ["what is listed far above its quote", { quirks: { listedPriceFactor: 20 } }, ["price"]],
  ])("%s", async (_, { fault, ...market }, broken) => {
    const { vast, rented, run } = await setUp(market);
    if (fault) vast.faults.add(fault);

    expect(await run()).toMatchObject({ outcome: "destroyed", broken });
    expect(rented()).toHaveLength(1);
    const { gpu, disk } = rented()[0].chargesAt(rented()[0].destroyedAt.getTime());
    expect(gpu + disk).toBeLessThan(0.02);
  });

  test("when interrupted during a create whose reply is lost", async () => {
    const { vast, interruption, run } = await setUp({ quirks: { unlistedListings: 3 } });
    vast.faults.add({ operation: "create", reply: "drop", applied: true, when: () => !interruption.abort() });
    expect(await run()).toMatchObject({ outcome: "destroyed", problem: "It was interrupted" });
  });

  test("after a lost reply on an account whose whole list never gets through", async () => {
    const { vast, run } = await setUp();
    vast.faults.add({ operation: "create", reply: "drop", applied: true });
    const reply = ERROR_REPLIES.throttledText;
    vast.faults.add({ operation: "list", reply, times: Infinity, when: ({ query }) => !query.select_filters });
    expect(await run()).toMatchObject({ outcome: "destroyed", broken: ["create"], untested: [] });
  });

  test("when no list can be read at all", async () => {
    const { vast, run } = await setUp();
    vast.faults.add({ operation: "list", reply: ERROR_REPLIES.deprecatedList, times: Infinity });
    expect(await run()).toMatchObject({ outcome: "destroyed", broken: ["list"], untested: ["confirm"] });
  });

  test("however long Vast fails at it, and says so meanwhile", async () => {
    const { vast, slow, run } = await setUp({ quirks: { destroySeconds: 30 } });
    vast.faults.add({ operation: "destroy", reply: ERROR_REPLIES.badGateway, times: 50 });
    expect(await run()).toMatchObject({ outcome: "destroyed", broken: [] });
    expect(slow[0]).toMatch(/502/);
  });
});

test("a create with no answer and no rental is looked for over the grace period, and not repeated", async () => {
  const { vast, run } = await setUp();
  vast.faults.add({ operation: "create", reply: BARE_FAILURE });

  expect(await run()).toMatchObject({ outcome: "unseen", vastId: null });
  const creates = vast.calls.filter(({ operation }) => operation === "create");
  expect(creates).toHaveLength(1);
  expect(vast.calls.at(-1).at - creates[0].at).toBeGreaterThanOrEqual(3 * MINUTE);
});

test("a recording has every exchange and no secret, and replaces no file", async () => {
  const { vast, file, rented, run } = await setUp();
  vast.faults.add({ operation: "show", reply: { status: 500, body: `Bad key ${vast.apiKey}` } });
  vast.faults.add({ operation: "list", reply: { status: 200, body: `{"extra_env":"${STRANGER.env.DB_PASSWORD}` } });
  await run({ record: true });

  const text = readFileSync(file, "utf8");
  expect(JSON.parse(text).exchanges).toHaveLength(vast.calls.filter(({ operation }) => operation !== "logFile").length);
  const [{ env, apiKey, label, id }] = rented();
  expect(text).toContain(label);
  const secrets = [vast.apiKey, apiKey, env.VAST_MANAGER_TOKEN, `jupyter-${id}`, "instance_logs"];
  for (const secret of [...secrets, STRANGER.label, STRANGER.env.DB_PASSWORD]) expect(text).not.toContain(secret);
  expect(() => startRecording(file, String)).toThrow(/exists already/);
});

test.skipIf(!canRunScript)("its script registers with a running manager, and ends a forgotten rental", async () => {
  const fleet = await startFleet();
  const token = newSecret("worker");
  const heard = () => bootsOfTrial(fleet.services, hashSecret(token));
  await expectTrial(fleet.services, hashSecret(token));
  const body = trialBody("trial", token, { vast: fleet.vast.url, witness: fleet.url + TRIAL_PATH });
  const { vastId } = await fleet.services.vast.create(fleet.vast.addOffer().id, async () => body);
  const container = containerOf(fleet.vast.rental(vastId));

  container.start();
  await expect.poll(heard).toMatchObject([{ label: `C.${vastId}` }]);
  await expect(fleet.as(token).query("fleet.status")).rejects.toMatchObject({ code: "UNAUTHORIZED" });
  expect(fleet.vast.rentals()).toHaveLength(1);
  writeFileSync(container.path(".trial-began"), "0");
  await expect.poll(() => fleet.vast.rentals()).toEqual([]);

  fleet.clock.advance(HOUR);
  const late = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: "{}" };
  expect((await fetch(fleet.url + TRIAL_PATH + REGISTER_PATH, late)).status).toBe(401);
});

embeddedTest.runIf(canHost)("with no public address it dials the rental, and again after its start", async () => {
  const vast = await startSimulator({ machines: 0, quirks: { stopSeconds: 0 } });
  onTestFinished(vast.close);
  vast.addOffer({ dph_total: 0.1 });
  const { env } = await hostRentals(vast);
  const config = readConfig({ ...env, VAST_API_KEY: vast.apiKey, VAST_URL: vast.url, VAST_PACING: "off" });
  const clock = { ...systemClock, sleep: (ms, signal) => systemClock.sleep(ms / 30, signal) };
  const { client: connect } = accessVast(config, redactorFor(config), undefined, clock);
  const token = newSecret("worker");
  const witness = dialWitness(config, connect(), hashSecret(token));
  onTestFinished(witness.close);

  const { findings } = await runTrial({
    ...{ config, clock, connect, token, witness, query: queryOf(""), maxDollars: 0.25 },
    ...{ signal: new AbortController().signal, agree: async () => true, onFinding() {}, onSlowTeardown() {} },
  });

  expect([findings.filter(({ status }) => status !== "held"), vast.rentals()]).toEqual([[], []]);
});
