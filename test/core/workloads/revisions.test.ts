import { expect, test } from "vitest";
import { logOf } from "../../features/workers/support";
import { startFleet, WORKLOAD } from "../../support/fleet";

const name = WORKLOAD;
const save = (fleet, fields) => fleet.api.mutate("workloads.save", { name, ...fields });
const history = (api) => api.query("workloads.revisions", { name });
const listed = async (fleet) => (await fleet.api.query("workloads.list")).workloads[0];
const jobOf = async (fleet, { token }) =>
  (await fetch(`${fleet.url}/worker/job`, { headers: { authorization: `Bearer ${token}` } })).text();

test("only a save that changes what a worker runs makes a revision", async () => {
  const fleet = await startFleet({ workload: { env: { A: "1", B: "2" }, ports: [80, 81] } });
  const worker = await fleet.run();
  const events = await fleet.events();
  await save(fleet, { env: { B: "2", A: "1" }, setEnv: { A: "1" }, unsetEnv: ["C"] });
  expect(await fleet.events()).toEqual(events);

  await save(fleet, { filter: "dph<1", minRate: 5, budget: 9, ports: [81, 80], commands: { run: " " } });
  expect(await fleet.instance(worker.id)).toMatchObject({ revision: 1, outdated: false });
  await save(fleet, { image: "example/render:2", setEnv: { A: "3" } });

  expect(await history(fleet.api)).toMatchObject({
    current: 2,
    revisions: [
      { revision: 1, changed: [], container: 1 },
      { revision: 2, actor: "operator:admin", changed: ["image", "env"] },
    ],
  });
  expect(await fleet.instance(worker.id)).toMatchObject({ revision: 1, outdated: true });
  expect(await fleet.instance((await fleet.rent()).id)).toMatchObject({ revision: 2, outdated: false });
});

test("an edit that is taken back, or a new registry password, outdates nobody", async () => {
  const fleet = await startFleet();
  const { id } = await fleet.run();
  await save(fleet, { image: "example/render:2" });
  await save(fleet, { image: "example/render:1" });
  expect(await fleet.instance(id)).toMatchObject({ revision: 3, outdated: false });
  await save(fleet, { registry: { username: "ada", password: "pa55word-1" } });
  expect(await fleet.instance(id)).toMatchObject({ revision: 4, outdated: false });
});

test("a deploy that has not been sent takes an edit along, unless that is of the disk that it was quoted for", async () => {
  const fleet = await startFleet();
  const id = await fleet.request();
  await save(fleet, { image: "example/render:2" });
  await fleet.tick();
  const instance = await fleet.instance(id);
  expect([instance.revision, fleet.vast.rental(instance.vastId).image]).toEqual([2, "example/render:2"]);

  const quoted = await fleet.request();
  await save(fleet, { image: "example/render:3", diskGb: 99 });
  await fleet.tick();
  expect(await fleet.instance(quoted)).toMatchObject({ revision: 2, outdated: true });
});

test("a start takes new commands, but never those that were written for another image", async () => {
  const fleet = await startFleet({ workload: { commands: { run: "first" } } });
  const worker = await fleet.run();
  await save(fleet, { commands: { run: "second" } });
  await save(fleet, { image: "example/render:2", commands: { run: "third" } });
  expect(await fleet.instance(worker.id)).toMatchObject({ revision: 1 });

  expect(await jobOf(fleet, worker)).toContain("run='second'");
  expect(await fleet.instance(worker.id)).toMatchObject({ revision: 2, outdated: true });
  expect(await jobOf(fleet, await fleet.rent())).toContain("run='third'");
  const { revisions } = await fleet.api.query("workloads.revisions", { name, against: 3 });
  expect(revisions.map(({ container, changed }) => [container, changed.length])).toEqual([
    [1, 2],
    [1, 2],
    [3, 0],
  ]);
});

test("a start-up script of one's own is outdated by a job only if the workload has commands", async () => {
  const fleet = await startFleet({ workload: { onstart: "exec /app" } });
  const { id } = await fleet.run();
  await save(fleet, { statusUrl: "http://127.0.0.1:1/status" });
  expect(await fleet.instance(id)).toMatchObject({ outdated: false });
  await save(fleet, { commands: { run: "serve" } });
  expect(await fleet.instance(id)).toMatchObject({ outdated: true });
});

test("the differences hide secrets from everyone, and scripts from viewers", async () => {
  const env = { KEY: "first-secret", MODE: "slow", LATER: "was-readable" };
  const fleet = await startFleet({ workload: { env, plainEnv: ["MODE", "LATER"], commands: { run: "old-script" } } });
  await save(fleet, { setEnv: { KEY: "second-secret", MODE: "fast" }, commands: { run: "new-script" } });
  await save(fleet, { plainEnv: ["MODE"] });
  await save(fleet, { unsetEnv: ["LATER"], registry: { username: "ada", password: "registry-secret" } });
  const viewer = fleet.as((await fleet.api.mutate("tokens.create", { name: "eve", role: "viewer" })).token);

  const [seen, seenByViewer] = [await history(fleet.api), await history(viewer)];
  expect(seen.revisions[1].differences).toEqual([
    { field: "env.KEY", change: "changed", hidden: true, before: null, after: null },
    { field: "env.MODE", change: "changed", hidden: false, before: "slow", after: "fast" },
    { field: "commands.run", change: "changed", hidden: false, before: "old-script", after: "new-script" },
  ]);
  expect(seen.revisions[2].differences).toContainEqual(
    expect.objectContaining({ field: "env.LATER", change: "removed" }),
  );
  expect(JSON.stringify([seen, await fleet.events()])).not.toMatch(/-secret|was-readable/);
  expect(JSON.stringify(seenByViewer)).not.toMatch(/-secret|was-readable|-script/);
});

test("a rotated secret stays masked after a restart of the manager", async () => {
  const fleet = await startFleet({ workload: { env: { KEY: "the-old-secret" } } });
  const worker = await fleet.run();
  await save(fleet, { setEnv: { KEY: "the-new-secret" } });
  await fleet.restart();
  await worker.report("pushLogs", { source: "run", text: "the-old-secret the-new-secret\n" });
  expect(await logOf(fleet, worker.id, "run")).toEqual(["[redacted] [redacted]"]);
});

test("old revisions go, but not one that an instance runs", async () => {
  const fleet = await startFleet();
  await fleet.run();
  for (let edit = 2; edit <= 103; edit++) await save(fleet, { image: `example/render:${edit}` });
  const kept = (await history(fleet.api)).revisions.map(({ revision }) => revision);
  expect([kept.length, ...kept.slice(0, 2)]).toEqual([101, 1, 4]);
});

test("setEnv and unsetEnv keep the other variables, and their order", async () => {
  const fleet = await startFleet({ workload: { env: { ZEBRA: "z", A: "a", MIDDLE: "m" }, plainEnv: ["A"] } });
  await save(fleet, { setEnv: { B: "b", ZEBRA: "y" }, unsetEnv: ["A"] });
  await save(fleet, { setEnv: { A: "now-a-secret" } });

  expect(Object.entries((await listed(fleet)).env)).toEqual(["ZEBRA", "MIDDLE", "B", "A"].map((key) => [key, null]));
  const sent = Object.entries(fleet.vast.rental((await fleet.rent()).vastId).env).slice(0, 4);
  expect(sent.join(" ")).toBe("ZEBRA,y MIDDLE,m B,b A,now-a-secret");
  await expect(save(fleet, { setEnv: { A: "1" }, unsetEnv: ["A"] })).rejects.toThrow("A is in both");
  await expect(save(fleet, { plainEnv: ["B"] })).rejects.toThrow("env.B is stored as a secret");
  await expect(save(fleet, { name: "other", setEnv: { A: "1" } })).rejects.toThrow("image is needed");
});

test("a reply that was stored before revisions existed can still be sent back", async () => {
  const fleet = await startFleet();
  const { revision, ...earlier } = await listed(fleet);
  expect(await save(fleet, earlier)).toEqual({ name });
  const { hasEnrolmentToken, pausedAt, pauseReason, ...withoutWhatItKnew } = await listed(fleet);
  expect(await save(fleet, withoutWhatItKnew)).toEqual({ name });
  await expect(save(fleet, { revision })).rejects.toThrow("revision: there is no such field");
});
