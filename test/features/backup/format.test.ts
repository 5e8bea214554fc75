import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Writable } from "node:stream";
import { sql } from "drizzle-orm";
import { expect, onTestFinished, test } from "vitest";
import { dump } from "../../../server/features/backup/dump";
import { verifyBackup } from "../../../server/features/backup/restore";
import { saveBackup } from "../../../server/features/backup/save";
import { TABLES } from "../../../server/features/backup/tables";
import { MIGRATIONS } from "../../../server/store/db/database";
import { badHosts, hostResults } from "../../../server/store/schema";
import { startFleet } from "../../support/fleet";
import { tempDirectory } from "../../support/process";
import { allRows, backUp, edited, fileOf, linesOf, newFile, restoreInto, spareDatabase } from "./support";

const result = (machineId, more = {}) => ({ machineId, gpuName: "RTX 4090", numGpus: 1, at: new Date(0), ...more });

test("a backup covers every table that the migrations make", async () => {
  const { db } = await spareDatabase();
  const made = await db.select({ name: sql`tablename::text` }).from(sql`pg_tables where schemaname = 'public'`);
  expect(TABLES.toSorted()).toEqual(made.map(({ name }) => name).sort());
});

test("awkward values and many rows come back exactly", async () => {
  const fleet = await startFleet({ workload: { env: { NOTE: `"quoted" \\ ' $1 ünï 🙂` } } });
  await fleet.run();
  const failure = `line\nbreak\r\u2028\u2029\t"],["x ${"long ".repeat(400)}`;
  const rates = [0.1 + 0.2, 1e-300, 1.7976931348623157e308, Number.NaN, null];
  const rows = Array.from({ length: 2_000 }, (_, n) => result(2 ** 53 - 1 - n, { failure, rate: rates[n % 5] }));
  await fleet.services.db.insert(hostResults).values(rows);
  const file = await backUp(fleet);
  const target = await spareDatabase();

  await restoreInto(target, fleet.clock, file);

  const [before, after] = [await allRows(fleet.services.database), await allRows(target)];
  for (const table of ["host_results", "instances", "workloads", "tokens"]) expect(after[table]).toEqual(before[table]);
  expect(after.events).toEqual(expect.arrayContaining(before.events));
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("a backup shows one moment, while the manager goes on writing", async () => {
  const fleet = await startFleet();
  const { database, db, clock } = fleet.services;
  const filler = Array.from({ length: 3_000 }, (_, n) => result(n, { failure: crypto.randomUUID().repeat(9) }));
  await db.insert(hostResults).values(filler);
  const chunks = [];
  const slowDisk = new Writable({
    highWaterMark: 1,
    async write(chunk, _, done) {
      if (chunks.push(chunk) === 1) {
        await db.delete(hostResults);
        await fleet.request();
      }
      done();
    },
  });

  await dump(database, clock, slowDisk);

  const file = newFile();
  writeFileSync(file, Buffer.concat(chunks));
  expect((await verifyBackup(file)).rows).toMatchObject({ host_results: 3_000, instances: 0 });
  expect(await fleet.states()).toEqual(["requested"]);
});

test("a file that is not a whole backup of a known version is refused, with the cause", async () => {
  const fleet = await startFleet();
  const file = await backUp(fleet);
  const lines = linesOf(file);
  const holding = (bytes) => {
    const other = newFile();
    writeFileSync(other, bytes);
    return other;
  };
  const cases = [
    [newFile(), /cannot be read: ENOENT/],
    [dirname(file), /cannot be read: EISDIR/],
    [holding(""), /damaged/],
    [holding("machine,reason\n"), /not a gzipped vast-manager backup/],
    [holding(readFileSync(file).subarray(0, -20)), /damaged/],
    [fileOf(["-- PostgreSQL database dump"]), /not a vast-manager backup/],
    [fileOf(lines.slice(0, -1)), /ends early/],
    [fileOf(lines.toSpliced(1, 1)), /checksum/],
    [fileOf(lines.map((line) => line.replace("example/render:1", "example/render:2"))), /checksum/],
    [fileOf([...lines, ...lines]), /more after its end/],
    [await edited(file, (header) => (header.version += 1)), /newer vast-manager/],
    [await edited(file, (header) => (header.schemaVersion += 1)), /newer vast-manager/],
  ];
  for (const [bad, cause] of cases) await expect(verifyBackup(bad)).rejects.toThrow(cause);
});

test("a backup of an earlier schema goes through the later migrations", async () => {
  const fleet = await startFleet();
  const file = await backUp(fleet);
  const target = await spareDatabase();
  const { migrationsFolder } = MIGRATIONS;
  const next = tempDirectory();
  cpSync(migrationsFolder, next, { recursive: true });
  const journal = JSON.parse(readFileSync(`${next}/meta/_journal.json`, "utf8"));
  journal.entries.push({ ...journal.entries.at(-1), tag: "later" });
  writeFileSync(`${next}/meta/_journal.json`, JSON.stringify(journal));
  writeFileSync(`${next}/later.sql`, "update workloads set image = 'mirror/' || image");
  MIGRATIONS.migrationsFolder = next;
  onTestFinished(() => void Object.assign(MIGRATIONS, { migrationsFolder }));

  await restoreInto(target, fleet.clock, file);

  expect((await allRows(target)).workloads).toMatchObject([{ image: "mirror/example/render:1" }]);
});

test("a restore that fails part-way changes nothing", async () => {
  const fleet = await startFleet();
  const duplicated = await edited(await backUp(fleet), (_, rows) => rows.push(rows.at(-1)));
  const target = await spareDatabase();
  await target.db
    .insert(badHosts)
    .values({ machineId: 7, reason: "slow", author: "me", automatic: false, createdAt: new Date() });
  const before = await allRows(target);

  await expect(restoreInto(target, fleet.clock, duplicated)).rejects.toThrow(/nothing was changed: duplicate key/);

  expect(await allRows(target)).toEqual(before);
});

test("another program's table in the same database is neither saved nor replaced", async () => {
  const fleet = await startFleet();
  const { database, db } = fleet.services;
  await db.execute(sql`create table theirs as select 1 as id`);
  await db.execute(sql`create sequence their_ids`);
  const file = await backUp(fleet);
  await fleet.restart(() => restoreInto(database, fleet.clock, file));

  expect(linesOf(file).join()).not.toContain("their");
  expect(await db.$count(sql`theirs`)).toBe(1);
  await db.execute(sql`drop table theirs`);
  await db.execute(sql`drop sequence their_ids`);
});

test("a backup that fails leaves the earlier file as it was, and nothing beside it", async () => {
  const file = newFile();
  writeFileSync(file, "earlier");

  await expect(saveBackup(file, () => Promise.reject(new Error("no space")))).rejects.toThrow(/no space/);

  expect(readFileSync(file, "utf8")).toBe("earlier");
  expect(readdirSync(dirname(file))).toHaveLength(1);
});
