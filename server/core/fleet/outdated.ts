import type { Instance } from "../../store/schema";

export const REVISION_COLUMNS = ["state", "revision", "wantedRevision"] as const;

export const isOutdated = ({ state, revision, wantedRevision }: Pick<Instance, (typeof REVISION_COLUMNS)[number]>) =>
  state !== "killed" && revision !== null && revision !== wantedRevision;
