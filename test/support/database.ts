import { inject } from "vitest";
import { borrowDatabase } from "./spare-databases";

/** An empty, migrated database: on PostgreSQL if TEST_DATABASE_URL is set, else embedded. */
export const emptyDatabase = () => borrowDatabase({ run: inject("run"), blankArchive: inject("blankArchive") });
