import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { verifyBackup } from "../../../server/features/backup/restore";
import { snapshotDirectory } from "../../../server/features/backup/snapshots";
import { MINUTE } from "../../../server/lib/clock";
import { startFleet } from "../../support/fleet";
import { POSTGRES_URL } from "../../support/postgres";

describe.skipIf(POSTGRES_URL)("snapshots of the embedded database", { meta: { embeddedOnly: true } }, () => {
  test("are taken on schedule, and only this installation's oldest are dropped", async () => {
    const fleet = await startFleet({ env: { SNAPSHOT_MINUTES: "10", SNAPSHOTS_KEPT: "2" } });
    const directory = snapshotDirectory(fleet.services.config);
    const ofLostDatabase = "20200101T000000Z-0123abcd.jsonl.gz";
    mkdirSync(directory);
    for (const name of [ofLostDatabase, "crashed.jsonl.gz.1.unfinished"]) writeFileSync(join(directory, name), "");

    for (let minutes = 0; minutes <= 25; minutes += 5) {
      await fleet.request();
      await fleet.runJob("snapshot");
      fleet.clock.advance(5 * MINUTE);
    }

    const own = (time) => `20260302T${time}Z-${fleet.services.installationId}.jsonl.gz`;
    expect(readdirSync(directory).sort()).toEqual([ofLostDatabase, own("121000"), own("122000")]);
    expect((await verifyBackup(join(directory, own("122000")))).rows.instances).toBe(5);
  });

  test("raise a condition for as long as they fail", async () => {
    const fleet = await startFleet();
    const directory = snapshotDirectory(fleet.services.config);
    writeFileSync(directory, "a file in the way");
    await fleet.runJob("snapshot");
    expect(await fleet.conditions()).toEqual(["snapshot_failed"]);

    rmSync(directory);
    await fleet.runJob("snapshot");
    expect(await fleet.conditions()).toEqual([]);
  });
});
