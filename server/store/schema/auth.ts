import { boolean, integer, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { Role } from "../shapes/roles";
import { time } from "./columns";

export const tokens = pgTable("tokens", {
  id: integer().primaryKey().generatedByDefaultAsIdentity(),
  name: text().notNull(),
  role: text().$type<Role>().notNull(),
  hash: text().notNull().unique(),
  /** Stands for ADMIN_TOKEN, and is revoked when that changes. */
  fromEnvironment: boolean().notNull().default(false),
  /** The only workloads that it sees and orders. Null is the whole fleet. */
  workloads: jsonb().$type<string[]>(),
  createdAt: time().notNull(),
  expiresAt: time(),
  revokedAt: time(),
});
export type Token = typeof tokens.$inferSelect;

/** Stand-ins for a token: a browser's cookie, or a one-time code that buys a cookie. */
export const passes = pgTable("passes", {
  hash: text().primaryKey(),
  kind: text().$type<"session" | "code">().notNull(),
  tokenId: integer()
    .notNull()
    .references(() => tokens.id),
  expiresAt: time().notNull(),
});
