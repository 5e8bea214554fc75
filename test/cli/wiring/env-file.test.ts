import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readEnvFile } from "../../../server/cli/wiring/env-file";
import { tempDirectory } from "../../support/process";

function read(content) {
  const path = join(tempDirectory(), ".env");
  writeFileSync(path, content);
  return readEnvFile(path);
}

test.each([
  ["a byte-order mark", "\uFEFFVAST_API_KEY=abc\nPORT=1\n"],
  ["lines of spaces", "  \nVAST_API_KEY=abc\n \t \nPORT=1"],
  ["Windows line ends", "VAST_API_KEY=abc\r\n\r\nPORT=1\r\n"],
  ["export, quotes and spaces", "export VAST_API_KEY = 'abc'\n  PORT=\"1\" # here\n"],
  ["lower case", "vast_api_key=abc\nPort=1\n"],
  ["a title and comments", "My fleet\n# DATABASE_URL is not set\nVAST_API_KEY=abc\nPORT=1\n"],
])("a .env with %s loses nothing", (_, text) => {
  expect(read(text)).toEqual({ VAST_API_KEY: "abc", PORT: "1" });
});

test.each([
  [Buffer.from("\uFEFFVAST_API_KEY=abc", "utf16le"), /not UTF-8/],
  ["VAST_API_KEY abc", /names VAST_API_KEY, but not as/],
  ['$env:DATABASE_URL="postgres://x"', /names DATABASE_URL/],
])("one that would lose a variable is refused (%#)", (content, cause) => {
  expect(() => read(content)).toThrow(cause);
});
