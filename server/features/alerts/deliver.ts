import { and, eq, sql } from "drizzle-orm";
import type { Uses } from "../../core/fleet/services";
import { later, MINUTE, SECOND } from "../../lib/clock";
import { announceChange, latestSeq, openConditions, readEvents, type Store } from "../../store";
import { type AlertChannel, alertChannels } from "../../store/schema";
import { type Alert, type Alertable, alertsFor, hear, isAlertable, testAlert } from "./alert";
import { findChannel, getChannel } from "./channels";
import { countMessage, isRationed } from "./ntfy-ration";
import { msUntilQuotaRetry } from "./ntfy-refusal";
import { type SendFailure, sendAlerts } from "./send";

/** The first alert goes at once. Those that follow within this time go together. */
export const GROUPING_MS = 15 * SECOND;
const FIRST_RETRY_MS = 5 * SECOND;
const LONGEST_RETRY_MS = 5 * MINUTE;
const EVENTS_PER_READ = 1_000;
/** A webhook gets every alert in full, and its receiver may take little; a chat message only counts the excess. */
const ALERTS_PER_POST = { webhook: 100, chat: 5_000 };
const WORKING = { failures: 0, lastError: null };

export function isDue({ enabled, nextSendAt }: AlertChannel, now: Date): boolean {
  return enabled && (nextSendAt === null || nextSendAt <= now);
}

/** Sends what has happened since a channel's cursor. The cursor moves only after the channel has taken the message. */
export async function deliverTo(services: Uses<"config" | "log" | "redact" | "signal">, id: number): Promise<void> {
  const { db, clock } = services;
  const channel = await findChannel(db, id);
  if (!channel || !isDue(channel, clock.now())) return;
  const { alerts, through, unheard, more } = await collect(services, channel);
  if (alerts.length > 0) {
    // A full batch may hide an urgent alert behind it.
    if (!more && (await isRationed(services, channel, alerts))) return postpone(services, channel);
    const failure = await sendAlerts(services, channel, alerts);
    if (failure) return noteFailure(services, channel, failure);
    await countMessage(services, channel, alerts);
  }

  const now = clock.now();
  const sent = { ...WORKING, lastSentAt: now, nextSendAt: more ? null : later(now, GROUPING_MS) };
  await db
    .update(alertChannels)
    .set({
      cursor: sql`greatest(${alertChannels.cursor}, ${through})`,
      // Whoever moved the cursor meanwhile has set what goes with it.
      unheard: sql`case when ${alertChannels.cursor} > ${through} then ${alertChannels.unheard}
        else ${JSON.stringify(unheard)}::text::jsonb end`,
      ...(alerts.length > 0 && sent),
    })
    .where(eq(alertChannels.id, id));
  if (alerts.length > 0) await announceChange(db, "alerts");
}

/** Returns why it failed, or null. After a success the channel counts as working, and waiting alerts follow at once. */
export async function sendTest(services: Uses<"config" | "redact" | "signal">, id: number): Promise<string | null> {
  const channel = await getChannel(services.db, id);
  const failure = await sendAlerts(services, channel, [testAlert(services)]);
  if (failure) return failure.error;
  await countMessage(services, channel, []);
  await services.db
    .update(alertChannels)
    .set({ ...WORKING, lastSentAt: services.clock.now(), nextSendAt: null })
    .where(eq(alertChannels.id, id));
  await announceChange(services.db, "alerts");
  return null;
}

async function collect(services: Uses<"config" | "redact">, channel: AlertChannel) {
  const limit = ALERTS_PER_POST[channel.kind === "webhook" ? "webhook" : "chat"];
  const through = await latestSeq(services.db);
  const open = (await openConditions(services.db)).map(({ kind }) => kind);
  const alerts: Alert[] = [];
  const read: Alertable[] = [];
  for (let after = channel.cursor, { unheard } = channel; alerts.length <= limit; ) {
    const events = await readEvents(services.db, {
      after,
      before: through + 1,
      types: channel.kills === "none" ? ["condition", "batch"] : ["condition", "batch", "transition"],
      limit: EVENTS_PER_READ,
    });
    const page = events.filter(isAlertable);
    const heard = hear({ ...channel, unheard }, page);
    unheard = heard.unheard;
    read.push(...page);
    alerts.push(...alertsFor(services, channel, heard.told, open));
    if (events.length < EVENTS_PER_READ) break;
    after = events.at(-1)?.seq ?? through;
  }
  const firstLeft = alerts[limit]?.seq;
  const end = firstLeft ? firstLeft - 1 : through;
  const taken = read.filter(({ seq }) => seq <= end);
  return { alerts: alerts.slice(0, limit), through: end, unheard: hear(channel, taken).unheard, more: end < through };
}

async function postpone({ db, clock }: Store, { id }: AlertChannel): Promise<void> {
  await db
    .update(alertChannels)
    .set({ nextSendAt: later(clock.now(), GROUPING_MS) })
    .where(eq(alertChannels.id, id));
}

async function noteFailure(
  { db, clock, log }: Uses<"log">,
  channel: AlertChannel,
  failure: SendFailure,
): Promise<void> {
  log.warn({ channel: channel.name, error: failure.error }, "An alert was not delivered, and will be sent again");
  const now = clock.now();
  const { error: lastError, retryAfterMs = FIRST_RETRY_MS, quotaSpent = false } = failure;
  const waitMs = Math.max(FIRST_RETRY_MS * 2 ** channel.failures, retryAfterMs);
  const nextSendAt = later(now, quotaSpent ? msUntilQuotaRetry(now) : Math.min(waitMs, LONGEST_RETRY_MS));
  await db
    .update(alertChannels)
    .set({ failures: sql`${alertChannels.failures} + 1`, lastError, quotaSpent, nextSendAt })
    // A URL that was mended meanwhile is not to blame.
    .where(and(eq(alertChannels.id, channel.id), eq(alertChannels.url, channel.url)));
  await announceChange(db, "alerts");
}
