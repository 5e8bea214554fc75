import { asc, eq } from "drizzle-orm";
import { Refusal } from "../../lib/errors";
import type { Redactor } from "../../lib/redact";
import { type Actor, appendEvent, type Db, exclusively, latestSeq, only, type Store } from "../../store";
import { type AlertChannel, alertChannels } from "../../store/schema";
import type { ChannelChanges, NewChannel } from "./schema";

const MAX_CHANNELS = 20;
/** A shorter path, such as `/alerts`, is no secret, and masking it would spoil ordinary text. */
const SHORTEST_SECRET_PATH = 16;
const FRESH_START = { failures: 0, lastError: null, nextSendAt: null };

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
  const { id, name, kind, enabled, muted, kills, failures, lastError, secret, lastSentAt } = channel;
  return {
    ...{ id, name, kind, enabled, muted, kills, failures, lastError },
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
    const cursor = await latestSeq(locked.db);
    const channel = only(
      await locked.db
        .insert(alertChannels)
        .values({ ...input, cursor })
        .returning(),
    );
    await logChange(locked, actor, channel, "added");
    return channel;
  });
}

/** Alerts that are waiting stay, so that mending a URL delivers them. Those from while it was off are dropped. */
export function updateChannel(store: Store, actor: Actor, id: number, changes: ChannelChanges): Promise<AlertChannel> {
  return exclusively(store, async (locked) => {
    const before = await getChannel(locked.db, id);
    const after = { ...before, ...changes, ...FRESH_START };
    // An ntfy token is sent as it is, so pointing the channel elsewhere would be a way to read it.
    const tokenMoves = before.kind === "ntfy" && new URL(after.url).origin !== new URL(before.url).origin;
    if (tokenMoves && before.secret && changes.secret === undefined) {
      throw new Refusal("BAD_REQUEST", "secret: give the access token again for another server, or remove it");
    }
    check(
      after,
      (await listChannels(locked.db)).filter((other) => other.id !== id),
    );
    const cursor = before.enabled ? undefined : await latestSeq(locked.db);
    await locked.db
      .update(alertChannels)
      .set({ ...changes, ...FRESH_START, cursor })
      .where(eq(alertChannels.id, id));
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
  await db.update(alertChannels).set({ ...FRESH_START, cursor: await latestSeq(db) });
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
