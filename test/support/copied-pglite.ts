import { cpSync, existsSync } from "node:fs";
import { PGlite as Original } from "@electric-sql/pglite";

/** PGlite as the tests' command line has it: a new database is a copy of one that `initdb` made earlier. */
export const PGlite = {
  defaultStartParams: Original.defaultStartParams,
  create(directory, options) {
    if (!existsSync(`${directory}/PG_VERSION`)) cpSync(BLANK_DIRECTORY, directory, { recursive: true });
    return Original.create(directory, options);
  },
};
