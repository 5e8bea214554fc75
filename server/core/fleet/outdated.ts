import { groupBy } from "../../lib/group-by";
import type { Instance } from "../../store/schema";

export const REVISION_COLUMNS = ["state", "revision", "wantedRevision"] as const;

export const isOutdated = ({ state, revision, wantedRevision }: Pick<Instance, (typeof REVISION_COLUMNS)[number]>) =>
  state !== "killed" && revision !== null && revision !== wantedRevision;

/** By a rollout. An adopted rental needs no such rule: it has no revision, so it is never outdated. */
export const isLeftAlone = ({ pinned, state }: Pick<Instance, "pinned" | "state">) => pinned || state === "stopped";

/** The revision that most of them run. */
export function commonestRevision(rows: readonly Pick<Instance, "revision">[]): number | null {
  const [commonest] = [...groupBy(rows, (row) => row.revision)].sort(([, a], [, b]) => b.length - a.length);
  return commonest?.[0] ?? null;
}
