import { expect, onTestFinished, vi } from "vitest";
import { startSimulator } from "../../server/simulator";
import { createPostgresDatabase, POSTGRES_URL } from "../support/postgres";
import { liveEnvironment, runCli } from "../support/process";

// Each command is a new process, and a test runs up to ten.
vi.setConfig({ testTimeout: 600_000 });

export async function simulator(options = {}) {
  const vast = await startSimulator({ machines: 0, ...options });
  onTestFinished(vast.close);
  return vast;
}

/** The variables of a live installation with a database of its own, on PostgreSQL if the tests have one. */
export async function newInstallation(vast, overrides = {}) {
  if (!POSTGRES_URL) return liveEnvironment(vast, overrides);
  const { url, drop } = await createPostgresDatabase();
  onTestFinished(drop);
  return liveEnvironment(vast, { DATABASE_URL: url, ...overrides });
}

/** Runs a command that must succeed, and returns what it prints with `--json`. */
export async function runJson(args, env) {
  const { code, stdout, stderr } = await runCli([...args, "--json"], env);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

export async function rentOne({ api }, vast) {
  await api.mutate("workloads.save", { name: "render", image: "example/render:1" });
  const offerId = vast.addOffer({ dph_total: 0.5 }).id;
  const { id } = await api.mutate("deploy.create", { offerId, workload: "render" });
  await expect.poll(async () => (await api.query("instances.get", { id })).state).toBe("loading");
  return id;
}
