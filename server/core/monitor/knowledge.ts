import { msBetween } from "../../lib/clock";
import type { VastErrorKind } from "../../vast/errors";
import { isSpent } from "../fleet/account";
import type { Tracks } from "./tracks";

/** What one leader has learned from Vast. The observe step writes it; the decide step only reads it. */
export interface Knowledge {
  tracks: Tracks;
  /** When the last two whole listings began. */
  sweeps: { latest: Date | null; previous: Date | null };
  /** Set from a failed listing until the next whole one. */
  blind: { since: Date; failures: number; kind: VastErrorKind; message: string } | null;
  /** Null before the first read, and after a failed one. */
  credit: { dollars: number; askedAt: Date } | null;
  /** When the credit was last read as spent. */
  spentAt: Date | null;
  creditFailure: { failures: number; message: string } | null;
  /** The row whose create call is out now. */
  creating: number | null;
}

export function noKnowledge(): Knowledge {
  return {
    tracks: new Map(),
    sweeps: { latest: null, previous: null },
    blind: null,
    credit: null,
    spentAt: null,
    creditFailure: null,
    creating: null,
  };
}

export const trackOf = ({ vastId }: { vastId: number | null }, { tracks }: Knowledge) =>
  vastId === null ? undefined : tracks.get(vastId);

/** Whether a create with no clear answer can be written off: two whole listings since, over the grace period, lack it. */
export function createCameToNothing(
  { sweeps, creating, blind }: Knowledge,
  row: { id: number; createSentAt: Date | null },
  graceMs: number,
): boolean {
  if (!row.createSentAt || !sweeps.latest || !sweeps.previous || blind || creating === row.id) return false;
  return sweeps.previous >= row.createSentAt && msBetween(row.createSentAt, sweeps.latest) >= graceMs;
}

/** Time in which the manager cannot see Vast, or Vast runs nothing, counts against no one. */
export function deadlinesApply({ blind, credit, sweeps }: Knowledge): boolean {
  return !blind && sweeps.latest !== null && !(credit && isSpent(credit.dollars));
}
