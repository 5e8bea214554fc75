import { copyFileSync } from "node:fs";
import { expect, test } from "vitest";
import { verifyBackup } from "../../../server/features/backup/restore";
import { WORKLOAD } from "../../support/fleet";
import { startAgent } from "../autopilot/agent/support";
import { backUp } from "./support";

/** Paced calls and searches fill them, and the fixture makes neither. */
const LEFT_EMPTY = ["searches", "vast_slots"];

// Makes a backup with rows in every table and an instance in every state. A released fixture is never remade: that
// would hide the migrations which it is there to test. Add another beside it.
//   BACKUP_FIXTURE=test/fixtures/backups/NAME.jsonl.gz npx vitest run test/features/backup/make-fixture
test.runIf(process.env.BACKUP_FIXTURE)("makes a backup fixture", async () => {
  const workload = { unit: "frames", env: { SCENE: "ünï 🙂" }, commands: { run: "exec /app/render" }, ports: [8080] };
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
  vast.setCredit(1);
  await fleet.pass(40);
  await api.mutate("instances.kill", { id: dying.id });
  await fleet.request();

  const file = await backUp(fleet);
  const empty = Object.entries((await verifyBackup(file)).rows).filter(([, count]) => count === 0);
  expect(empty.map(([table]) => table)).toEqual(LEFT_EMPTY);
  copyFileSync(file, process.env.BACKUP_FIXTURE);
});
