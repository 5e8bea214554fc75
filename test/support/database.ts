import { inject, test } from "vitest";
import { POSTGRES_URL } from "./postgres";
import { borrowDatabase } from "./spare-databases";

/** For a test that needs the embedded database, or whose commands never use another. */
export const embeddedTest = test.skipIf(POSTGRES_URL);

/** An empty, migrated database: on PostgreSQL if TEST_DATABASE_URL is set, else embedded. */
export const emptyDatabase = () => borrowDatabase({ run: inject("run"), blankArchive: inject("blankArchive") });
