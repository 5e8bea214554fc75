import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { startSimulator } from "../../server/simulator";
import { claimInstallation } from "../../server/store/db/open";
import { embeddedTest, emptyDatabase } from "../support/database";
import { liveEnvironment, runCli, startManagerProcess } from "../support/process";

async function startVast() {
  const vast = await startSimulator({ machines: 0 });
  onTestFinished(vast.close);
  return vast;
}

embeddedTest("after kill -9 in the middle of a create and a destroy, the next start finishes both", async () => {
  const vast = await startVast();
  const env = liveEnvironment(vast);
  const first = await startManagerProcess(env);
  await first.api.mutate("workloads.save", { name: "job", image: "example/job" });
  const deploy = async () =>
    (await first.api.mutate("deploy.create", { offerId: vast.addOffer().id, workload: "job" })).id;
  const doomed = await deploy();
  await expect.poll(async () => (await first.api.query("instances.get", { id: doomed })).state).toBe("loading");

  vast.faults.add({ operation: "destroy", reply: "hang", times: Number.POSITIVE_INFINITY });
  vast.faults.add({ operation: "create", reply: "hang", applied: true });
  vast.faults.add({ operation: "list", reply: "hang", times: Number.POSITIVE_INFINITY });
  await first.api.mutate("instances.kill", { id: doomed });
  const unanswered = await deploy();
  await expect.poll(() => vast.rentals().length).toBe(2);
  await first.stop("SIGKILL");

  vast.faults.clear();
  const second = await startManagerProcess(env);
  await expect
    .poll(async () => (await second.api.query("instances.list")).instances)
    .toMatchObject([
      { id: doomed, state: "killed", teardown: "confirmed" },
      { id: unanswered, state: "loading", vastId: vast.history()[1].id },
    ]);
  expect([vast.history().length, vast.rentals().length]).toEqual([2, 1]);
});

embeddedTest(
  "the first start prints a working sign-in link and token, refuses a second process, and stops cleanly",
  async () => {
    const vast = await startVast();
    const env = liveEnvironment(vast, { ADMIN_TOKEN: "" });
    const manager = await startManagerProcess(env);

    const [path] = /\/auth\/link\S+/.exec(manager.output.stdout);
    expect((await fetch(manager.url + path, { redirect: "manual" })).headers.get("set-cookie")).toContain("HttpOnly");
    const authorization = `Bearer ${/vmt_\S+/.exec(manager.output.stdout)[0]}`;
    expect((await fetch(`${manager.url}/api/trpc/settings.get`, { headers: { authorization } })).status).toBe(200);

    const second = await runCli(["serve", "--no-dashboard"], env);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining("Another vast-manager is using") });

    const { code, stdout } = await manager.stop();
    expect(code).toBe(0);
    expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({
      level: "info",
      msg: "Shutting down on SIGTERM",
    });
    expect(stdout).not.toContain(vast.apiKey);
  },
);

embeddedTest("when the database cannot write its log, the process exits with the cause", async () => {
  const manager = await startManagerProcess(liveEnvironment(await startVast()));
  execFileSync("prlimit", [`--pid=${manager.child.pid}`, "--fsize=1000000"]);

  await manager.api.mutate("settings.update", { maxDph: 1 }).catch(() => {});
  expect(await manager.exited).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/database in .* has failed: could not write to log file.*File too large/),
  });
});

test.each([
  [false, /holds a live fleet/],
  [true, /holds a demo/],
])("a database first opened with demo=%s never opens as the other kind", async (demo, message) => {
  const { db, close } = await emptyDatabase();
  onTestFinished(close);
  const id = await claimInstallation(db, demo);
  await expect(claimInstallation(db, !demo)).rejects.toThrow(message);
  expect(await claimInstallation(db, demo)).toBe(id);
});
