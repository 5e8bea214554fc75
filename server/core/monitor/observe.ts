import { and, gte, inArray, isNotNull, lte } from "drizzle-orm";
import { later, MINUTE, msBetween, SECOND } from "../../lib/clock";
import { messageOf } from "../../lib/errors";
import { readSettings } from "../../store";
import { confirmTeardowns, mayBill, scanInstances } from "../../store/instances";
import { instances } from "../../store/schema";
import { NOT_RUNNING } from "../../vast/client";
import { isVastError, VastError } from "../../vast/errors";
import { isDown, type VastInstance } from "../../vast/types";
import { inventoryRecord, isSpent, refreshCredit, rememberAccount } from "../fleet/account";
import type { Uses } from "../fleet/services";
import type { Knowledge } from "./knowledge";
import { createSync } from "./sync";
import { hasLasted, recordSighting, type Track } from "./tracks";

const SHOW_ONE_BACKLOG = 5;
const SHOW_ONE_ATTEMPTS = 3;
const CREDIT_LIFE_MS = 30 * SECOND;
const SHORTEST_INVENTORY_LIFE_MS = MINUTE;

/** Reads Vast into `knowledge` and the database. It reaches no verdicts. */
export function createObserver(
  services: Uses<"config" | "log" | "redact" | "signal" | "vast">,
  knowledge: Knowledge,
  tickMs: number,
) {
  const { db, clock, vast, log } = services;
  const { tracks } = knowledge;
  const sync = createSync(services, (listing) => tracks.get(listing.id)?.listing === listing);
  let manyPages = false;
  /** Whether the last whole listing could be of the fleet's account: it showed a rental of ours, or there is none. */
  let showsFleet = false;
  /** What the last whole probe showed. */
  let probed = new Set<number>();
  /** Those that the list omits but show-one finds in trouble. They are followed by id, or no trouble would ever last. */
  const followedById = new Set<number>();

  async function take(listings: VastInstance[], askedAt: Date) {
    await sync.apply(
      listings.filter((listing) => recordSighting(tracks, listing.id, listing, askedAt)),
      askedAt,
    );
  }

  /** Each page is taken in as it comes. `seen` is whole only if this returns. */
  async function readPages(seen: Set<number>, filters?: object): Promise<number> {
    let pages = 0;
    try {
      for await (const page of vast.listPages(filters)) {
        for (const listing of page.instances) seen.add(listing.id);
        await take(page.instances, page.askedAt);
        if (page.nextToken && !filters) manyPages = true;
        pages += 1;
      }
    } finally {
      if (!services.signal.aborted) await sync.flush();
    }
    return pages;
  }

  async function goBlind(error: VastError, seen: Set<number>, askedAt: Date) {
    const now = clock.now();
    for (const [id, track] of tracks) if (!seen.has(id)) track.hiddenSince ??= now;
    if (!knowledge.blind) log.warn({ err: error }, "Vast's list of instances cannot be read");
    const { since = askedAt, failures = 0 } = knowledge.blind ?? {};
    knowledge.blind = { since, failures: failures + 1, kind: error.kind, message: error.message };
    const sweptAt = (await inventoryRecord.read(db))?.sweptAt ?? null;
    await inventoryRecord.write(db, { sweptAt, staleAt: null, error: error.message });
  }

  /** The full list, and the only authority on absence. */
  async function sweep() {
    const startedAt = clock.now();
    // Read first: an instance rented during the sweep may sit on a page that has gone by.
    const expected = await scanInstances(db, ["vastId", "teardown"], and(mayBill, isNotNull(instances.vastId)));
    const seen = new Set<number>();
    try {
      manyPages = (await readPages(seen)) > 1;
    } catch (error) {
      if (services.signal.aborted) throw error;
      if (isVastError(error)) return goBlind(error, seen, startedAt);
      // A page that cannot be saved hides the rest of the list just as well.
      const unsaved = new VastError("unclear", services.redact(`It could not be saved: ${messageOf(error)}`));
      return goBlind(unsaved, seen, startedAt);
    }

    const absent = expected.flatMap(({ vastId, teardown }) =>
      vastId === null || seen.has(vastId) ? [] : [{ vastId, teardown }],
    );
    showsFleet = expected.length === 0 || absent.length < expected.length;
    const missing = new Set(absent.map((row) => row.vastId));
    for (const id of followedById) if (!missing.has(id)) followedById.delete(id);
    for (const id of missing) if (!followedById.has(id)) recordSighting(tracks, id, null, startedAt);
    const isSeenSince = (track?: Track) => track !== undefined && track.seenAt > startedAt;
    const isPresent = (id: number) => seen.has(id) || (!missing.has(id) && isSeenSince(tracks.get(id)));
    await sync.keepOnly(isPresent);
    for (const id of tracks.keys()) if (!isPresent(id) && !missing.has(id)) tracks.delete(id);

    const gone = absent.filter((row) => row.teardown === "pending").map((row) => row.vastId);
    if (gone.length > 0) {
      // A listing can omit an instance that still bills, so it confirms only what show-one is too slow for, or fails at.
      const beyondShowOne = gone.length > SHOW_ONE_BACKLOG ? undefined : gte(instances.attempts, SHOW_ONE_ATTEMPTS);
      const destroyed = and(inArray(instances.vastId, gone), lte(instances.destroyAcceptedAt, startedAt));
      await confirmTeardowns(services, and(destroyed, beyondShowOne, isNotNull(instances.firstListedAt)));
    }

    if (knowledge.blind) log.info("Vast's list of instances can be read again");
    knowledge.blind = null;
    knowledge.sweeps = { latest: startedAt, previous: knowledge.sweeps.latest };
    const now = clock.now();
    const lifeMs = Math.max(SHORTEST_INVENTORY_LIFE_MS, 3 * (msBetween(startedAt, now) + tickMs));
    await inventoryRecord.write(db, {
      sweptAt: now.toISOString(),
      staleAt: later(now, lifeMs).toISOString(),
      error: null,
    });
  }

  /** A short, filtered list that shows an exit without waiting for the sweep to come round. */
  async function probe() {
    const startedAt = clock.now();
    const seen = new Set<number>();
    await readPages(seen, NOT_RUNNING);
    // One that has left this list was up in between, so its grace period starts over. Vast may not filter `offline`.
    for (const id of probed) {
      const track = seen.has(id) ? undefined : tracks.get(id);
      if (!track || !isDown(track.listing?.status ?? null) || track.seenAt >= startedAt) continue;
      // With the time, a slow page that was asked for earlier cannot date the trouble back.
      Object.assign(track, { trouble: null, seenAt: startedAt });
    }
    probed = seen;
  }

  /** Asks for each long-missing instance by id, since a listing can omit one that exists. */
  async function confirmMissing() {
    const unconfirmed = [...tracks].filter(([, track]) => track.trouble === "missing" && !track.confirmedMissing);
    for (const id of [...followedById]) await lookUp(id);
    if (unconfirmed.length === 0) return;
    const { graceSeconds } = await readSettings(db);
    for (const [id] of unconfirmed) {
      const track = tracks.get(id);
      if (track?.trouble === "missing" && hasLasted(track, graceSeconds * SECOND)) await lookUp(id);
    }
  }

  async function lookUp(id: number) {
    try {
      const { instance, askedAt } = await vast.show(id);
      if (instance) await take([instance], askedAt).then(sync.flush);
      const track = tracks.get(id);
      if (instance && track?.trouble) followedById.add(id);
      else followedById.delete(id);
      if (!instance && track?.trouble === "missing") track.confirmedMissing = true;
    } catch (error) {
      // One id that Vast cannot show must not hold up the others.
      if (!isVastError(error) || services.signal.aborted) throw error;
      log.warn({ err: error, vastId: id }, "An instance that the list omits cannot be looked up");
    }
  }

  async function readCredit() {
    const { credit } = knowledge;
    const now = clock.now();
    // An `exited` means nothing until the credit has been read after it.
    const isNewlyDown = (since: Date) => !credit || since >= credit.askedAt;
    const needed =
      !credit ||
      isSpent(credit.dollars) ||
      msBetween(credit.askedAt, now) >= CREDIT_LIFE_MS ||
      [...tracks.values()].some((track) => track.trouble === "down" && isNewlyDown(track.troubleSince));
    if (!needed) return;
    try {
      const { id, ...read } = await refreshCredit(services);
      if (showsFleet && id !== null) await rememberAccount(services, id);
      knowledge.credit = read;
      if (isSpent(knowledge.credit.dollars)) knowledge.spentAt = knowledge.credit.askedAt;
      knowledge.creditFailure = null;
    } catch (error) {
      if (!isVastError(error) || services.signal.aborted) throw error;
      knowledge.credit = null;
      knowledge.creditFailure = { failures: (knowledge.creditFailure?.failures ?? 0) + 1, message: error.message };
    }
  }

  return {
    sweep,
    probe,
    confirmMissing,
    readCredit,
    isProbeWorthwhile: () => manyPages,
    probeShowsAny: () => probed.size > 0,
  };
}
