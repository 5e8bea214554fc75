import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { PGlite } from "@electric-sql/pglite";
import { expect, test } from "vitest";
import { verifyBackup } from "../../server/features/backup/restore";
import { saveReport } from "../../server/features/workers/cuzk/statuses";
import { assembleWorkerScript } from "../../server/features/workers/script";
import { startAgent } from "../features/autopilot/agent/support";
import { backUp } from "../features/backup/support";
import { WORKLOAD } from "../support/fleet";

const DIRECTORY = process.env.RELEASE_FIXTURE;
/** Paced calls fill it, and the fixture makes none. */
const LEFT_EMPTY = ["vast_slots"];

// Records a release: rows in every table, an instance in every state, and what its API said of them. Run it on the
// released commit. A fixture is never remade, which would hide the migrations that it is there to test.
//   RELEASE_FIXTURE=test/fixtures/released/NAME TEST_DATABASE_URL=postgres://… npx vitest run test/released/make
test.runIf(DIRECTORY)("records a release", async () => {
  const workload = {
    unit: "frames",
    env: { SCENE: "ünï 🙂" },
    commands: { run: "exec /app/render" },
    ports: [8080],
    deadlines: { loading: 600 },
  };
  const { fleet, ask } = await startAgent({ workload });
  const { api, vast } = fleet;
  const { token } = await api.mutate("tokens.create", { name: "wall display", role: "viewer" });
  await fleet.as(token).mutate("auth.signInLink");
  await api.mutate("workloads.createEnrolmentToken", { name: WORKLOAD });
  await api.mutate("hosts.ban", { machineId: 99, reason: "Overheats" });
  await api.mutate("alerts.create", { name: "off", kind: "ntfy", url: "https://example.com/topic", enabled: false });
  vast.addRental({ label: "notebook" });

  const [running, draining, stopped, gone, dying] = await fleet.runMany(5);
  await api.mutate("instances.stop", { id: stopped.id });
  await api.mutate("instances.kill", { id: gone.id });
  let completed = 0;
  await fleet.pass(120, async () => {
    await running.report("heartbeat", { completed: ++completed, status: { counters: { total_completed: completed } } });
    await running.report("pushLogs", { source: "run", text: `frame ${completed} ✓\n` });
    await fleet.runJob("sample history");
    await fleet.runJob("accrue costs");
  });
  await fleet.runJob("reconcile costs");
  await api.mutate("instances.drain", { id: draining.id });

  const steps = [["register"], ["paramsDone"], ["benchDone", { rate: 50 }]];
  for (let taken = 0; taken <= steps.length; taken++) {
    const worker = await fleet.rent();
    for (const step of steps.slice(0, taken)) await worker.report(...step);
  }
  await fleet.demand(4);
  await fleet.configure({ mode: "suggest", targetRate: 600 });
  await fleet.plan();
  await ask("How is the fleet?", "It is short of its target.");

  // Four miss a deadline together, and a stop that Vast does not carry out is sent again.
  for (let late = 0; late < 4; late++) await fleet.rent();
  await fleet.pass(620, () => running.report("heartbeat", { completed: ++completed }));
  vast.setCredit(1);
  await fleet.pass(40);
  vast.recover(stopped.vastId);
  await fleet.pass(20);
  await saveReport(fleet.services.db, draining.id, { error: "The SSH host key has changed from one to another" });

  await running.report("heartbeat", { script: 3 });
  await api.mutate("workloads.copy", { name: WORKLOAD, to: "batch" });
  await api.mutate("tasks.submit", {
    workload: "batch",
    tasks: [{ command: "ls", env: { A: "b" } }],
    requestId: "one",
  });
  const oneOff = { image: "example/job:1", command: "ls", maxPrice: 1, maxDollars: 2 };
  await api.mutate("runs.start", { ...oneOff, offerId: vast.addOffer().id });
  await api.mutate("instances.exec", { id: running.id, command: "ls" });
  await api.mutate("workloads.save", { name: WORKLOAD, setEnv: { SCENE: "second" } });
  await api.mutate("workloads.rollout", { name: WORKLOAD });
  await api.mutate("instances.kill", { id: dying.id });
  await fleet.request();

  const file = await backUp(fleet);
  const empty = Object.entries((await verifyBackup(file)).rows).filter(([, count]) => count === 0);
  expect(empty.map(([table]) => table)).toEqual(LEFT_EMPTY);

  const reads = [
    ...["instances.list", "instances.summary", "instances.unmanaged", "workloads.list", "settings.get", "tokens.list"],
    ...["events.list", "hosts.bans", "hosts.results", "alerts.list", "costs.report", "history.fleet", "agent.messages"],
  ].map((path) => [path, undefined]);
  for (const path of ["instances.get", "logs.read", "cuzk.status", "costs.instance", "history.instance"])
    reads.push([path, { id: running.id }]);
  for (const path of ["scaler.get", "scaler.history", "demand.get"]) reads.push([path, { workload: WORKLOAD }]);
  const replies = [];
  for (const [path, input] of reads) replies.push({ path, input, reply: await api.query(path, input) });
  const rentals = vast.rentals().map(({ id, env, onstart, image, row }) => ({ ...row, id, env, onstart, image }));
  const embedded = await PGlite.create();
  const [{ major }] = (await embedded.query("select current_setting('server_version_num')::integer / 10000 as major"))
    .rows;
  await embedded.close();
  const world = { now: fleet.clock.now(), embeddedMajor: major, viewerToken: token, rentals, replies };

  const dump = execFileSync("pg_dump", ["--inserts", "--no-owner", "--no-privileges", fleet.services.database.url]);
  mkdirSync(DIRECTORY, { recursive: true });
  // Without psql's own commands, and its settings, which would outlast the load.
  const statements = dump.toString().replace(/^(\\\w+ |SET |SELECT pg_catalog\.set_config).*\n/gm, "");
  writeFileSync(join(DIRECTORY, "database.sql.gz"), gzipSync(statements));
  writeFileSync(join(DIRECTORY, "world.json.gz"), gzipSync(JSON.stringify(world)));
  copyFileSync(file, join(DIRECTORY, "backup.jsonl.gz"));
  writeFileSync(join(DIRECTORY, "worker.sh"), assembleWorkerScript());
});
