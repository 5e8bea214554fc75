import { SECOND } from "../../lib/clock";
import type { Redactor } from "../../lib/redact";
import { storable } from "../../lib/text";
import type { Instance } from "../../store/schema";
import { type Exits, GPU_IN_USE, type Health, type Vitals } from "../../store/shapes/vitals";

/** So many runs in a row that end soon make a crash loop. */
const ENDINGS_OF_A_LOOP = 5;
const LONGEST_QUOTE = 400;
/** The same moment, told as "so long ago" by two heartbeats, differs by their delays. */
const BUSY_AT_JITTER_MS = 10 * SECOND;

export interface Signs {
  gpuUtil?: number;
  gpuTemp?: number;
  /** Seconds since its GPU was last in use. */
  gpuBusyAgo?: number;
  diskUsed?: number;
  health?: Health;
  healthDetail?: string;
  exits?: Exits;
}

/** A run that looks for work, finds none and exits is no crash loop. */
function loopOf({ vitals, warmSince }: Instance, { status, endings }: Exits, now: number) {
  const earlier = vitals?.excusedEndings ?? 0;
  const excusedEndings = status !== 0 ? 0 : warmSince ? endings : earlier <= endings ? earlier : 0;
  const isLooping = endings - excusedEndings >= ENDINGS_OF_A_LOOP;
  return { excusedEndings, loopingSince: isLooping ? (vitals?.loopingSince ?? now) : undefined };
}

/** What a heartbeat makes of the stored vitals. A reading that it leaves out is unknown; a check's result stands. */
export function vitalsWith(instance: Instance, signs: Signs, now: number, redact: Redactor): Vitals | null {
  const before = instance.vitals;
  const { gpuUtil, gpuTemp, gpuBusyAgo, diskUsed, health = before?.health, healthDetail = "" } = signs;
  const quote = (text: string) => storable(redact(text).replaceAll("\n", " | ").slice(-LONGEST_QUOTE));
  const isBusy = gpuUtil !== undefined && gpuUtil >= GPU_IN_USE;
  const lastBusy = gpuBusyAgo === undefined ? undefined : now - gpuBusyAgo * SECOND;
  const isNews = lastBusy !== undefined && lastBusy > (before?.busyAt ?? 0) + BUSY_AT_JITTER_MS;
  const failing = signs.health === "failing" && { since: before?.unhealthy?.since ?? now, detail: quote(healthDetail) };
  const exits = signs.exits && { ...signs.exits, lines: quote(signs.exits.lines) };
  const vitals: Vitals = {
    gpuUtil,
    gpuTemp,
    busyAt: isBusy ? now : isNews ? lastBusy : before?.busyAt,
    diskUsed,
    health,
    unhealthy: failing || (health === "passing" ? undefined : before?.unhealthy),
    exits,
    ...(exits && loopOf(instance, exits, now)),
  };
  return Object.values(vitals).some((value) => value !== undefined) ? vitals : null;
}
