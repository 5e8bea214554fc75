import { boolean, integer, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { ChannelKind, KillAlerts } from "../shapes/channel-kinds";
import type { MutableKind } from "../shapes/condition-kinds";
import { time, wideInteger } from "./columns";

export const alertChannels = pgTable("alert_channels", {
  id: integer().primaryKey().generatedByDefaultAsIdentity(),
  /** Rises with each update that changes something. */
  version: integer().notNull().default(1),
  name: text().notNull(),
  kind: text().$type<ChannelKind>().notNull(),
  url: text().notNull(),
  /** A webhook's signing secret, or an ntfy access token. */
  secret: text(),
  enabled: boolean().notNull().default(true),
  /** Those left out are listed, so that a kind added later is sent. */
  muted: jsonb().$type<MutableKind[]>().notNull().default([]),
  kills: text().$type<KillAlerts>().notNull().default("none"),

  /** Every event up to this `seq` has been delivered, or was not for this channel. */
  cursor: wideInteger().notNull(),
  /** The keys of the conditions that are open at the cursor, and that it was not told of. */
  unheard: jsonb().$type<string[]>().notNull().default([]),
  nextSendAt: time(),
  lastSentAt: time(),
  failures: integer().notNull().default(0),
  lastError: text(),
  /** The last failure was ntfy's daily limit. */
  quotaSpent: boolean().notNull().default(false),
});
export type AlertChannel = typeof alertChannels.$inferSelect;
