// biome-ignore-all lint/suspicious/noTemplateCurlyInString: fleet files and shells write variables this way
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { workloadInput } from "../../../server/core/workloads/schema";
import { readStored } from "../../../server/features/fleet-file/stored";
import { startFleet, WORKLOAD } from "../../support/fleet";

const SECRETS = {
  FLEET_RENDER_HF_TOKEN: "hf_the-secret-of-the-workload",
  FLEET_RENDER_REGISTRY_PASSWORD: "the-password-of-the-registry",
  FLEET_RENDER_COMMANDS_SETUP: "login hf_the-secret-of-the-workload",
  FLEET_RENDER_DEMAND_CURIOURL: "postgres://curio:the-password-of-curio@127.0.0.1:1/curio",
  FLEET_ALERT_ON_CALL_URL: "http://127.0.0.1:1/the-secret-path-of-the-hook",
  FLEET_ALERT_ON_CALL_SECRET: "the-signing-secret-of-the-hook",
};

async function setUp(options = {}) {
  const fleet = await startFleet(options);
  const plan = (text, more = {}) => fleet.api.mutate("fleet.plan", { text, ...more });
  const apply = async (text, more = {}) =>
    fleet.api.mutate("fleet.applyPlan", { text, ...more, planId: (await plan(text, more)).planId });
  const stored = async () => (await readStored(fleet.services.db)).fleet;
  return { fleet, plan, apply, stored };
}

test("an export holds every field and no secret, fits the schema, changes nothing, and rebuilds the fleet", async () => {
  const { fleet, plan, apply, stored } = await setUp({
    workload: {
      env: { HF_TOKEN: SECRETS.FLEET_RENDER_HF_TOKEN, EMPTY: "", TEMPLATE: "${HOME}/$${x}", SWITCH: "off" },
      plainEnv: ["TEMPLATE", "SWITCH"],
      registry: { username: "robot", password: SECRETS.FLEET_RENDER_REGISTRY_PASSWORD },
      commands: { setup: SECRETS.FLEET_RENDER_COMMANDS_SETUP, run: 'echo ${HOME} $$\n\tcd "${DIR:-/}" # ü\n' },
      ...{ ports: [8080], health: { port: 8080, path: "/up" }, deadlines: { loading: 99 }, limits: { maxHours: 2 } },
    },
  });
  const { api } = fleet;
  await api.mutate("scaler.configure", { workload: WORKLOAD, mode: "suggest", targetRate: 5 });
  await api.mutate("demand.configure", {
    workload: WORKLOAD,
    source: "curio",
    curioUrl: SECRETS.FLEET_RENDER_DEMAND_CURIOURL,
  });
  const hook = { url: SECRETS.FLEET_ALERT_ON_CALL_URL, secret: SECRETS.FLEET_ALERT_ON_CALL_SECRET, enabled: false };
  await api.mutate("alerts.create", { name: "On call", kind: "webhook", ...hook });
  const original = await stored();

  const { text, variables } = await api.query("fleet.export");
  expect(variables).toEqual(Object.keys(SECRETS));
  const { name, version, ifVersion, setEnv, unsetEnv, ...fields } = workloadInput.shape;
  expect(Object.keys(parse(text).workloads.render)).toEqual(expect.arrayContaining(Object.keys(fields)));

  const schema = await (await fetch(/^# yaml-language-server: \$schema=(.*)/.exec(text)[1])).json();
  const fits = addFormats(new Ajv({ strict: false })).compile(schema);
  expect(fits(parse(text)), JSON.stringify(fits.errors)).toBe(true);
  expect(fits(parse("workloads: {a: {env: {N: 8}, diskGb: '${DISK}'}}"))).toBe(true);
  for (const wrong of [text.replace("diskGb", "disk"), text.replace("suggest", "fast")])
    expect(fits(parse(wrong))).toBe(false);

  expect(await plan(text)).toMatchObject({ changes: [], addedDph: 0, kept: variables });
  expect(await plan(text, { variables: SECRETS })).toMatchObject({ changes: [], kept: [] });

  // Whatever stands beside a kept secret can be edited.
  expect((await apply(text.replace("enabled: false", "enabled: true"))).changes).toMatchObject([{ name: "On call" }]);
  expect((await stored()).alerts["On call"]).toEqual({ ...original.alerts["On call"], enabled: true });

  const emptied = await apply("workloads: {}\nalerts: {}\nsettings: {maxDph: 1}", { prune: true });
  expect(await stored()).toMatchObject({ workloads: {}, alerts: {} });
  const line = text.split("\n").findIndex((each) => each.includes("HF_TOKEN")) + 1;
  await expect(plan(text)).rejects.toThrow(
    `line ${line}: workloads.render.env.HF_TOKEN: the variable FLEET_RENDER_HF_TOKEN is not set`,
  );

  const rebuilt = await apply(text, { variables: SECRETS });
  expect(await stored()).toEqual(original);
  const events = await fleet.events();
  expect((await apply(text, { variables: SECRETS })).changes).toEqual([]);
  expect(await fleet.events()).toEqual(events);
  expect(JSON.stringify([text, emptied, rebuilt, events])).not.toMatch(/the-(secret|password|signing)/);

  await apply(text, { variables: { FLEET_RENDER_HF_TOKEN: "rotated" } });
  expect((await api.query("fleet.export")).text).toBe(text);
});

test("an apply is all or nothing, deletes only when told to, and is refused once its plan is out of date", async () => {
  const { fleet, plan, apply, stored } = await setUp({ workload: { env: { KEY: "stored" }, diskGb: 50 } });
  const offerId = fleet.vast.addOffer({ dph_total: 0.5 }).id;
  await fleet.api.mutate("runs.start", { image: "job", command: "true", offerId, maxPrice: 1, maxDollars: 1 });
  await fleet.request();
  const [original, events] = [await stored(), await fleet.events()];
  expect(Object.keys(original.workloads)).toEqual([WORKLOAD]);
  const text = "settings: {graceSeconds: 5}\nworkloads:\n  new: {image: new}\n";
  const send = (request) => fleet.api.mutate("fleet.applyPlan", { planId: "", ...request });

  const { planId, unlisted } = await plan(text);
  expect(unlisted.workloads).toEqual([WORKLOAD]);
  await expect(send({ text, prune: true })).rejects.toThrow("render still has 1 live instance");
  await expect(send({ text: `${text}alerts:\n  ops: {kind: slack}` })).rejects.toThrow(
    "line 5: alerts.ops: a new channel",
  );
  await expect(send({ text: text.replace("5", "6"), planId })).rejects.toMatchObject({ code: "CONFLICT" });
  expect([await stored(), await fleet.events()]).toEqual([original, events]);

  await fleet.api.mutate("workloads.save", { name: WORKLOAD, setEnv: { KEY: "rotated" } });
  await expect(send({ text, planId })).rejects.toThrow("changed since the plan");
  await apply(text);
  expect((await plan("settings: {}", { prune: true })).changes).toEqual([]);

  const { warnings } = await apply("workloads:\n  RENDER:\n    limits: {maxHours: 1}");
  expect(warnings).toEqual(["render has 1 live instance, which its new limits may end at once."]);
  expect((await stored()).workloads).toMatchObject({ new: {}, render: { diskGb: 50, env: { KEY: "rotated" } } });
  // Keeping a secret is no way to read it, or to send it elsewhere.
  const exposing = "workloads:\n  render:\n    plainEnv: [KEY]\n    env:\n      KEY: ${FLEET_RENDER_KEY}";
  await expect(plan(exposing)).rejects.toThrow("line 5: workloads.render.env.KEY: is stored as a secret");
  await expect(plan(exposing.replace("FLEET_RENDER", "NEW"), { variables: { NEW_KEY: "" } })).rejects.toThrow(
    "NEW_KEY is not set",
  );
});

test("a plan gives the most that autopilots may add", async () => {
  const { fleet, plan, apply } = await setUp({ settings: { maxDph: 10 } });
  const { dphTotal } = await fleet.instance(await fleet.request({ dph_total: 1 }));
  const scaler = (fields) => `workloads: {render: {scaler: {${fields}}}}`;
  const added = async (text) => (await plan(text)).addedDph;

  expect(await added(scaler("mode: suggest, maxDph: 4"))).toBe(0);
  expect(await added(scaler("mode: auto"))).toBeCloseTo(10 - dphTotal);
  expect((await apply(scaler("mode: auto, maxDph: 4, targetRate: 9"))).addedDph).toBeCloseTo(4 - dphTotal);
  expect(await added(scaler("targetRate: 90"))).toBeCloseTo(4 - dphTotal);
  expect(await added(scaler("maxDph: 3, targetRate: 5"))).toBe(0);
  expect(await added("settings: {graceSeconds: 9, maxDph: 5}")).toBe(0);
  expect(await added("settings: {maxDph: 50}")).toBeCloseTo(4 - dphTotal);
});

test("a file is read as editors save it and people type it, and a mistake is given its line and field", async () => {
  const { plan } = await setUp();
  const changes = async (text, variables = {}) => (await plan(text, { variables })).changes;
  const clean =
    "settings:\n  maxDph: 1.5\n  reapUnregistered: true\nworkloads:\n  a:\n    image: a:2\n    unit: '1.10'\n    commands:\n      run: |\n        x\n        y\n";
  const typed = clean
    .replace("1.5", "$1.50")
    .replace("true", "Yes")
    .replace("'1.10'", "1.10")
    .replace("a:2", "a:${TAG}");
  for (const text of [`\ufeff---\n${clean}`.replaceAll("\n", "\r\n"), clean.replaceAll("\n", "\r"), typed]) {
    expect(await changes(text, { TAG: "2" })).toEqual(await changes(clean));
  }
  const merged = await changes("workloads:\n  a: &base\n    image: a\n    unit: 1.10\n  b:\n    <<: *base");
  expect(merged[1].fields).toEqual(merged[0].fields);

  const workload = (lines) => `workloads:\n  a:\n    image: a\n    ${lines}`;
  for (const [text, message] of [
    ["", "line 1: the file is empty"],
    [workload("disk_gb: 20"), "line 4: workloads.a.disk_gb: there is no such field. Did you mean diskGb?"],
    [workload("ports:\n    - 80\n    - http"), "line 6: workloads.a.ports[1]: must be a port"],
    [workload("bid: 1,5"), "line 4: workloads.a.bid: must be a number"],
    [workload("filter: gpu_name="), "line 4: workloads.a.filter:"],
    [workload("scaler: {minInstances: 2, maxInstances: 1}"), "line 4: workloads.a.scaler: Fewest"],
    [workload("unit: ${A:-hunter2}"), "line 4: workloads.a.unit: only a variable's name"],
    [workload("env:\n      A:"), "line 5: workloads.a.env.A: has no value"],
    [workload("unit:\u00a0x"), "line 4: it has a no-break space"],
    [workload("image: b"), "line 4: this name is given twice"],
    [workload("env: &loop {A: *loop}"), "line 4: a value begins with"],
    ...["*hunter2", "!hunter2", '"\\hunter2"', "@hunter2"].map((value) => [
      workload(`env:\n      A: ${value}`),
      "line 5: ",
    ]),
    ["workloads:\n  a: {image: a}\n  A: {image: a}", "line 3: workloads.A: this name is given twice"],
    ["workloads:\n\ta:\n\t\timage: a", "line 2: it is indented with a tab"],
    ["workloads:\n  a: {}", "line 2: workloads.a: image is needed"],
  ]) {
    const refusal = await plan(text).catch((error) => error);
    expect(refusal).toMatchObject({ code: "BAD_REQUEST", message: expect.stringContaining(message) });
    expect(refusal.message).not.toContain("hunter2");
  }
});

test("a plan no longer stands once it would end instances, or add dollars, that it did not show", async () => {
  const { fleet, plan } = await setUp({ settings: { maxDph: 2 } });
  const send = (text, { planId }) => fleet.api.mutate("fleet.applyPlan", { text, planId });
  const [limiting, scaling] = ["limits: {maxHours: 1}", "scaler: {mode: auto}"].map(
    (each) => `workloads: {render: {${each}}}`,
  );
  const unwarned = await plan(limiting);
  const [first] = [await fleet.rent({ dph_total: 0.5 }), await fleet.rent({ dph_total: 0.5 })];
  await expect(send(limiting, unwarned)).rejects.toThrow("changed since the plan");

  const cheaper = await plan(scaling);
  await fleet.api.mutate("instances.kill", { id: first.id });
  await fleet.tick();
  await expect(send(scaling, cheaper)).rejects.toThrow("changed since the plan");
  const dearer = await plan(scaling);
  await fleet.rent({ dph_total: 0.5 });
  expect((await send(scaling, dearer)).addedDph).toBeCloseTo(dearer.addedDph - 0.5);

  await expect(plan("workloads: {render: {commands: {run: 'x ${secret:HF}'}}}")).rejects.toThrow(
    /line 1.*whole script/,
  );
});
