import { expect, test } from "vitest";
import { needlessRepeats } from "./statement-log";

const entry = (id, queries, statements, rest = {}) => ({ id, file: "/test/a.test.ts", queries, statements, ...rest });

test("of the tests that send the same statements, the shortest is repeated on PostgreSQL", () => {
  const entries = [entry("short", 1, ["a", "b"]), entry("long", 9, ["a", "b"]), entry("novel", 99, ["a", "c"])];
  expect([...needlessRepeats(entries)]).toEqual(["long"]);
});

test("races, tests of stored data and tests with two fleets are always repeated", () => {
  const entries = [
    entry("plain", 1, ["a"]),
    entry("race", 9, ["a"], { races: true }),
    entry("chance", 9, ["a"], { races: true, file: "/test/script-watch.test.ts" }),
    entry("stored", 9, ["a"], { file: "/test/store/a.test.ts" }),
    entry("two", 9, ["a"]),
    entry("two", 9, ["a"]),
  ];
  expect([...needlessRepeats(entries)]).toEqual(["chance", "plain"]);
});
