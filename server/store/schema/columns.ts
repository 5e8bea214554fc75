import { bigint, timestamp } from "drizzle-orm/pg-core";

export const time = () => timestamp({ withTimezone: true, precision: 3 });

/** Vast's ids are not promised to fit 32 bits. */
export const wideInteger = () => bigint({ mode: "number" });
