import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verifyBackup } from "../../server/features/backup/restore";
import { embeddedTest } from "../support/database";
import { liveEnvironment, runCli, startManagerProcess, tempDirectory } from "../support/process";
import { newInstallation, rentOne, runJson, simulator } from "./support";

const refusal = (cause) => ({ code: 1, stderr: expect.stringMatching(cause) });

test("a running embedded fleet moves to another database, and nothing is replaced unasked", async () => {
  const vast = await simulator();
  const [from, to] = [liveEnvironment(vast), await newInstallation(vast)];
  const first = await startManagerProcess(from);
  const id = await rentOne(first, vast);
  const { file } = await runJson(["backup", tempDirectory()], from);
  expect(await runCli(["backup", file], from)).toMatchObject(refusal(/exists\. Add --force/));
  await first.stop();

  expect(await runJson(["restore", file], to)).toMatchObject({ replaced: null, rows: { instances: 1 } });
  const second = await startManagerProcess(to);
  const worker = vast.rentals()[0];
  expect(await second.api.query("instances.get", { id })).toMatchObject({ vastId: worker.id });
  await rentOne(second, vast);

  expect(await runCli(["restore", "--force", file], to)).toMatchObject(
    refusal(/Stop (it|every replica), then restore/),
  );
  await second.stop();
  expect(await runCli(["restore", file], to)).toMatchObject(refusal(/has data already/));
  const { replaced } = await runJson(["restore", "--force", file], to);
  expect((await verifyBackup(replaced)).rows.instances).toBe(2);
});

embeddedTest("a ruined embedded database is replaced from the snapshot that its manager took", async () => {
  const env = liveEnvironment(await simulator());
  const manager = await startManagerProcess(env);
  const directory = join(env.DATA_DIR, "snapshots");
  await expect.poll(() => readdirSync(directory)).toEqual([expect.stringMatching(/\.gz$/)]);
  const { installationId } = await runJson(["status"], env);
  await manager.stop("SIGKILL");
  writeFileSync(join(env.DATA_DIR, "live", "global", "pg_control"), Buffer.alloc(8_192));

  expect(await runCli(["serve", "--no-dashboard"], env)).toMatchObject(refusal(/cannot be opened.*restore --force/s));
  const { replaced } = await runJson(["restore", "--force", join(directory, readdirSync(directory)[0])], env);

  expect(readdirSync(replaced)).toContain("global");
  expect(await runJson(["status"], env)).toMatchObject({ installationId });
});
