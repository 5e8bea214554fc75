import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { appRouter } from "../server/api/routers";
import { VARIABLE_NAMES } from "../server/cli/wiring/variable-names";
import { DEFAULT_SETTINGS } from "../server/store/shapes/settings";

function missingFrom(file, names, written = (name) => `\`${name}\``) {
  const text = readFileSync(file, "utf8");
  return names.filter((name) => !text.includes(written(name)));
}

test("every procedure, variable and setting is documented", () => {
  expect(missingFrom("docs/api.md", Object.keys(appRouter._def.procedures))).toEqual([]);
  expect(missingFrom("docs/configuration.md", [...VARIABLE_NAMES, ...Object.keys(DEFAULT_SETTINGS)])).toEqual([]);
  expect(missingFrom(".env.example", VARIABLE_NAMES, (name) => `${name}=`)).toEqual([]);
});
