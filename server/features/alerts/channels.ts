import { and, asc, eq, gt, sql } from "drizzle-orm";
import { changedNames } from "../../lib/compare";
import { Refusal } from "../../lib/errors";
import type { Redactor } from "../../lib/redact";
import { requireVersion } from "../../lib/versions";
import {
  type Actor,
  appendEvent,
  type Db,
  exclusively,
  latestSeq,
  only,
  openConditions,
  type Store,
} from "../../store";
import { type AlertChannel, alertChannels, events } from "../../store/schema";
import type { ChannelUpdate, NewChannel } from "./schema";

const MAX_CHANNELS = 20;
/** A shorter path, such as `/alerts`, is no secret, and masking it would spoil ordinary text. */
const SHORTEST_SECRET_PATH = 16;

export function listChannels(db: Db): Promise<AlertChannel[]> {
  return db.select().from(alertChannels).orderBy(asc(alertChannels.id));
}

export async function findChannel(db: Db, id: number): Promise<AlertChannel | undefined> {
  const [channel] = await db.select().from(alertChannels).where(eq(alertChannels.id, id));
  return channel;
}

export async function getChannel(db: Db, id: number): Promise<AlertChannel> {
  const channel = await findChannel(db, id);
  if (!channel) throw new Refusal("NOT_FOUND", `There is no alert channel ${id}`);
  return channel;
}

/** Whoever has a channel's URL can post to it, so neither it nor the secret can be read back. */
export function toChannelView(channel: AlertChannel) {
  const { id, version, name, kind, enabled, muted, kills, failures, lastError, secret, lastSentAt } = channel;
  return {
    ...{ id, version, name, kind, enabled, muted, kills, failures, lastError },
    hasSecret: secret !== null,
    lastSentAt: lastSentAt?.toISOString() ?? null,
  };
}
export type ChannelView = ReturnType<typeof toChannelView>;

export async function learnChannelSecrets(db: Db, redact: Redactor): Promise<void> {
  for (const { url, secret } of await listChannels(db)) {
    const { pathname, search } = new URL(url);
    const path = pathname + search;
    redact.learn(url, secret, path.length >= SHORTEST_SECRET_PATH ? path : null);
  }
}

/** It hears of what happens from now on. */
export function createChannel(store: Store, actor: Actor, input: NewChannel): Promise<AlertChannel> {
  return exclusively(store, async (locked) => {
    const others = await listChannels(locked.db);
    if (others.length >= MAX_CHANNELS) {
      throw new Refusal("PRECONDITION_FAILED", `There can be at most ${MAX_CHANNELS} alert channels`);
    }
    check(input, others);
    const values = { ...input, cursor: await latestSeq(locked.db), unheard: await openKeys(locked.db) };
    const channel = only(await locked.db.insert(alertChannels).values(values).returning());
    await logChange(locked, actor, channel, "added");
    return channel;
  });
}

/** Alerts that are waiting stay, so that mending a URL delivers them. Those from while it was off are dropped. */
export function updateChannel(store: Store, actor: Actor, update: ChannelUpdate): Promise<AlertChannel> {
  const { id, ifVersion, version, ...given } = update;
  const changes: typeof given = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  return exclusively(store, async (locked) => {
    const before = await getChannel(locked.db, id);
    requireVersion(`the channel "${before.name}"`, before, ifVersion ?? version);
    const changed = changedNames(before, changes);
    if (changed.includes("kind")) throw new Refusal("BAD_REQUEST", "kind: cannot be changed. Add another channel.");
    if (changed.length === 0) return before;
    const wanted = { ...before, ...changes };
    // An ntfy token is sent as it is, so pointing the channel elsewhere would be a way to read it.
    const tokenMoves = before.kind === "ntfy" && new URL(wanted.url).origin !== new URL(before.url).origin;
    if (tokenMoves && before.secret && changes.secret === undefined) {
      throw new Refusal("BAD_REQUEST", "secret: give the access token again for another server, or remove it");
    }
    check(
      wanted,
      (await listChannels(locked.db)).filter((other) => other.id !== id),
    );
    const values = {
      ...changes,
      version: before.version + 1,
      // It is tried again at once, and counts as failing until that works.
      ...((changed.includes("url") || changed.includes("secret")) && { nextSendAt: null }),
      ...(!before.enabled && (await freshStart(locked.db, before))),
    };
    const after = only(await locked.db.update(alertChannels).set(values).where(eq(alertChannels.id, id)).returning());
    await logChange(locked, actor, after, before.enabled === after.enabled ? "changed" : after.enabled ? "on" : "off");
    return after;
  });
}

export function deleteChannel(store: Store, actor: Actor, id: number): Promise<void> {
  return exclusively(store, async (locked) => {
    const channel = await getChannel(locked.db, id);
    await locked.db.delete(alertChannels).where(eq(alertChannels.id, id));
    await logChange(locked, actor, channel, "deleted");
  });
}

/** Drops every alert that has not been delivered. */
export async function skipWaitingAlerts({ db }: Store): Promise<void> {
  for (const channel of await listChannels(db)) {
    const values = await freshStart(db, channel);
    await db.update(alertChannels).set(values).where(eq(alertChannels.id, channel.id));
  }
}

const openKeys = async (db: Db) => (await openConditions(db)).map(({ key }) => key);

/** Moves a channel to the end of the log, noting the open conditions that it thereby never hears of. */
async function freshStart(db: Db, { cursor, unheard }: AlertChannel) {
  const skipped = await db
    .selectDistinct({ key: sql<string>`${events.data}->>'key'` })
    .from(events)
    .where(and(gt(events.seq, cursor), eq(events.type, "condition"), sql`${events.data}->>'status' = 'raised'`));
  const missed = new Set([...unheard, ...skipped.map(({ key }) => key)]);
  return {
    ...{ failures: 0, lastError: null, nextSendAt: null },
    cursor: await latestSeq(db),
    unheard: (await openKeys(db)).filter((key) => missed.has(key)),
  };
}

function check({ name, kind, url, secret }: NewChannel, others: AlertChannel[]): void {
  if (others.some((other) => other.name.toLowerCase() === name.toLowerCase())) {
    throw new Refusal("CONFLICT", `name: there is already a channel called "${name}"`);
  }
  if (kind === "webhook" && !secret) throw new Refusal("BAD_REQUEST", "secret: a webhook needs one, to sign with");
  if ((kind === "slack" || kind === "discord") && secret) {
    throw new Refusal("BAD_REQUEST", `secret: ${kind} takes none, since its URL is the secret`);
  }
  if (kind !== "webhook" && new URL(url).pathname === "/") {
    throw new Refusal("BAD_REQUEST", `url: must include the ${kind === "ntfy" ? "topic" : "webhook's whole path"}`);
  }
}

const CHANGES = { added: "added", changed: "changed", deleted: "deleted", on: "turned on", off: "turned off" };

function logChange(locked: Store, actor: Actor, { id, name }: AlertChannel, change: keyof typeof CHANGES) {
  const reason = `"${name}" was ${CHANGES[change]}`;
  return appendEvent(locked, actor, { type: "alert_channel", channelId: id, reason });
}
