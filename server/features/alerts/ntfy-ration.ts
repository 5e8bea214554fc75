import { DAY } from "../../lib/clock";
import { dayOf } from "../../lib/days";
import { defineRecord, exclusively, type Store } from "../../store";
import type { AlertChannel } from "../../store/schema";
import type { Alert } from "./alert";
import { listChannels } from "./channels";

/**
 * ntfy.sh takes 250 messages a UTC day from one sender. These shares of them open bit by bit through the day, so that
 * a bad morning cannot silence the evening. What is left is for each kind of condition's first alert, and for tests.
 */
const ROUTINE = { atMidnight: 30, overTheDay: 120 };
const CRITICAL = { atMidnight: 60, overTheDay: 150 };

interface Usage {
  messages: number;
  /** The kinds of condition that have been announced. */
  kinds: Alert["kind"][];
}
const usageByChannel = defineRecord<{ day: string; channels: Record<number, Usage> }>("ntfyUsage");
const UNUSED: Usage = { messages: 0, kinds: [] };

async function usageToday({ db, clock }: Store) {
  const day = dayOf(clock.now());
  const stored = await usageByChannel.read(db);
  return stored?.day === day ? stored : { day, channels: {} };
}

const raisedAmong = (alerts: Alert[]) => alerts.filter(({ status }) => status === "raised");

/** Whether these alerts should wait, to go in one message with those that follow. */
export async function isRationed(store: Store, channel: AlertChannel, alerts: Alert[]): Promise<boolean> {
  if (channel.kind !== "ntfy") return false;
  const { messages, kinds } = (await usageToday(store)).channels[channel.id] ?? UNUSED;
  const raised = raisedAmong(alerts);
  if (raised.some(({ kind }) => !kinds.includes(kind))) return false;

  const { origin } = new URL(channel.url);
  const sharing = (await listChannels(store.db)).filter(
    ({ kind, enabled, url }) => kind === "ntfy" && enabled && new URL(url).origin === origin,
  );
  const { atMidnight, overTheDay } = raised.some(({ severity }) => severity === "critical") ? CRITICAL : ROUTINE;
  const dayGone = (store.clock.now().getTime() % DAY) / DAY;
  return messages * sharing.length >= atMidnight + Math.floor(overTheDay * dayGone);
}

export async function countMessage(store: Store, { id, kind }: AlertChannel, alerts: Alert[]): Promise<void> {
  if (kind !== "ntfy") return;
  // Channels deliver side by side.
  await exclusively(store, async (locked) => {
    const { day, channels } = await usageToday(locked);
    const before = channels[id] ?? UNUSED;
    const kinds = [...new Set([...before.kinds, ...raisedAmong(alerts).map((alert) => alert.kind)])];
    await usageByChannel.write(locked.db, {
      day,
      channels: { ...channels, [id]: { messages: before.messages + 1, kinds } },
    });
  });
}
