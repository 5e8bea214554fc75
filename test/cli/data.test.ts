import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apiClient } from "../support/client";
import { embeddedTest } from "../support/database";
import { runCli, startManagerProcess, tempDirectory } from "../support/process";
import { newInstallation, rentOne, runJson, simulator } from "./support";

test("status needs no key, and tells a watched fleet from one whose manager has crashed", async () => {
  const vast = await simulator();
  const env = await newInstallation(vast);
  const { VAST_API_KEY: _, ...keyless } = env;
  const manager = await startManagerProcess(env);
  await rentOne(manager, vast);

  expect(await runJson(["status"], keyless)).toMatchObject({ running: true, demo: false, counts: { loading: 1 } });

  await manager.stop("SIGKILL");
  const { stdout } = await runCli(["status"], keyless);
  expect(stdout).toMatch(/NOT RUNNING, so nothing is watching/);
  expect(stdout).toMatch(/Spend +\$0\.500\/h/);
});

test("token lets an operator in, before the manager starts and while it runs", async () => {
  const env = await newInstallation(await simulator(), { ADMIN_TOKEN: "" });
  const lost = await runJson(["token"], env);
  const { url } = await startManagerProcess(env);
  const session = (token) => apiClient(url, token).query("auth.session");
  expect(await session(lost.token)).toMatchObject({ role: "operator" });

  const spare = await runJson(["token", "create", "Spare"], env);
  const link = new URL(spare.signInUrl);
  const signIn = await fetch(url + link.pathname + link.search, { redirect: "manual" });
  expect(signIn.headers.get("set-cookie")).toMatch(/^vast_manager_session=/);
  expect(await runCli(["token", "create", " spare "], env)).toMatchObject({
    code: 1,
    stderr: 'A token named "spare" exists. Revoke it, or choose another name.\n',
  });

  await runJson(["token", "revoke", lost.name.toUpperCase()], env);
  await expect(session(lost.token)).rejects.toMatchObject({ code: "UNAUTHORIZED" });
  expect(await session(spare.token)).toMatchObject({ name: "Spare" });

  for (const name of ["a", "b", "c"]) await apiClient(url, spare.token).mutate("workloads.save", { name, image: "x" });
  const guest = await runJson(
    ["token", "create", "--expires", "2999-01-31", "--workload", "A, b", "--workload", "c"],
    env,
  );
  expect(await session(guest.token)).toMatchObject({
    expiresAt: "2999-01-31T00:00:00.000Z",
    workloads: ["a", "b", "c"],
  });
});

test("a command that finds no data says so, and makes none", async () => {
  const DATA_DIR = tempDirectory();
  const { code, stderr } = await runCli(["backup"], { DATA_DIR });

  expect([code, stderr]).toEqual([1, expect.stringContaining(`There is no data in ${DATA_DIR}`)]);
  expect(readdirSync(DATA_DIR)).toEqual([]);
});

embeddedTest("import reads the Go manager's exports, with the manager stopped or running", async () => {
  const env = await newInstallation(await simulator());
  const exported = (name) => join(import.meta.dirname, "../fixtures/go-manager", name);

  await runJson(["import", exported("bad-host.json")], env);
  const { api } = await startManagerProcess(env);
  expect((await api.query("hosts.bans")).bans).not.toEqual([]);

  expect(await runCli(["import", exported("host-perf.json"), exported("missing.json")], env)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/missing\.json cannot be read/),
  });
  expect((await api.query("hosts.results")).results).toEqual([]);
  await runJson(["import", exported("host-perf.json")], env);
  expect((await api.query("hosts.results")).results).not.toEqual([]);
});
