import { boolean, doublePrecision, index, integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { time, wideInteger } from "./columns";

/** The offers that Vast showed lately. Its rows are rationed, so replicas and restarts share them. */
export const quotes = pgTable(
  "quotes",
  {
    offerId: wideInteger().notNull(),
    /** The disk size and the type of rental that it was priced for. */
    pricing: text().notNull(),
    /** Vast's row as JSON text, since hosts write parts of it and `jsonb` refuses some characters. */
    row: text().notNull(),
    at: time().notNull(),
  },
  (table) => [primaryKey({ columns: [table.offerId, table.pricing] }), index("quotes_by_age").on(table.at)],
);

/** The last result of each search. */
export const searches = pgTable("searches", {
  key: text().primaryKey(),
  at: time().notNull(),
  offerIds: jsonb().$type<number[]>().notNull(),
  /** Every match is there. */
  complete: boolean().notNull(),
  /** Otherwise the price up to which every match is there, if there is one. */
  through: doublePrecision(),
});

/** The rows that Vast's search returned on each UTC day. */
export const searchDays = pgTable("search_days", {
  day: text().primaryKey(),
  rows: integer().notNull(),
  /** When Vast last said that its own count was spent. */
  refusedAt: time(),
});
