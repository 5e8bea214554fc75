import { expect, test } from "vitest";
import { readSequences } from "../../server/features/backup/tables";
import { STATES } from "../../server/store/shapes/states";
import { allRows, linesOf, rollBack } from "../features/backup/support";
import { startFleet, WORKLOAD } from "../support/fleet";
import { expectEditsToOutdate, RELEASES } from "./support";

/** What a restore changes on purpose; restore.test.ts covers those. */
const DROPPED = ["passes", "suggestions", "unmanaged"];
const REWRITTEN = {
  instances: ["updated_at", "create_sent_at", "destroy_accepted_at"],
  conditions: ["announced_at"],
  alert_channels: ["cursor"],
  scalers: ["report"],
  demand: ["reported_at", "idle_since"],
};
const isKept = ([table, row]) =>
  !DROPPED.includes(table) && !(table === "records" && /^(inventory|agent)$/.test(row.key));

/** Times are written in the zone of the database that made the backup. */
const inUtc = (_, value) =>
  /^\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:\d\d$/.test(value) ? new Date(value).toISOString() : value;

test.each(RELEASES.flatMap(({ backups }) => backups))(
  "%s restores whole, and a manager runs on it",
  async (_, file) => {
    const fleet = await startFleet();

    await rollBack(fleet, file);

    const restored = JSON.parse(JSON.stringify(await allRows(fleet.services.database)), inUtc);
    const saved = linesOf(file)
      .slice(1, -1)
      .map((line) => JSON.parse(line, inUtc));
    for (const [table, row] of saved.filter(isKept)) {
      for (const column of REWRITTEN[table] ?? []) delete row[column];
      expect(restored[table], table).toContainEqual(expect.objectContaining(row));
    }
    expect(new Set(await fleet.states())).toEqual(new Set(STATES));
    expect((await fleet.api.query("costs.report")).totals.total).toBeGreaterThan(0);
    expect(await fleet.api.query("scaler.get", { workload: WORKLOAD })).toMatchObject({ suggestions: [] });
    // Workers remember the ids of commands that ran after the backup, whose release may have had none.
    expect((await readSequences(fleet.services.db)).execs_id_seq).toBeGreaterThanOrEqual(100);
    await expectEditsToOutdate(fleet.api);
  },
);
