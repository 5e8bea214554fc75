import { inject, test } from "vitest";
import { POSTGRES_URL } from "./postgres";
import { borrowDatabase } from "./spare-databases";

/** For a test that needs the embedded database, or whose command would show nothing new on another. */
export const embeddedTest = test
  .extend({ embeddedOnly: [({ task }, use) => use(Object.assign(task.meta, { embeddedOnly: true })), { auto: true }] })
  .skipIf(POSTGRES_URL);

/** An empty, migrated database: on PostgreSQL if TEST_DATABASE_URL is set, else embedded. */
export const emptyDatabase = () => borrowDatabase({ run: inject("run"), blankArchive: inject("blankArchive") });
