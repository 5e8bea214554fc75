import { z } from "zod";
import { Refusal } from "./errors";

export const versionFields = {
  /** The `version` that a change was made against. 0 stands for what does not exist yet. */
  ifVersion: z.int().min(0).optional(),
  /** As listed, and sent back. It stands for `ifVersion`, except in a copy that is saved under a new name. */
  version: z.int().min(0).optional(),
};

/** Refuses a change that was made without sight of someone else's. */
export function requireVersion(what: string, stored: { version: number } | undefined, seen: number | undefined): void {
  if (seen === undefined || seen === (stored?.version ?? 0)) return;
  const deed = !stored ? "deleted" : seen === 0 ? "created" : "changed";
  throw new Refusal("CONFLICT", `Someone ${deed} ${what} meanwhile, so nothing was saved.`);
}
