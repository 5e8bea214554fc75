import { expect, test } from "vitest";
import { readConfig } from "../../../server/cli/wiring/config";
import { publicUrlProblem } from "../../../server/lib/config";

test("with nothing set, it is a demo on loopback with the embedded database", () => {
  expect(readConfig({})).toMatchObject({ demo: true, host: "127.0.0.1", port: 3000, databaseUrl: undefined });
});

test.each([
  ["PORT", "eighty"],
  ["PORT", "70000"],
  ["PUBLIC_URL", "fleet.example.com"],
  ["VAST_URL", "ftp://example.com"],
  ["VAST_PACING", "sometimes"],
  ["VAST_API_KEY", "two words"],
  ["VAST_TOTP_SECRET", "123456"],
  ["VAST_TOTP_SECRET", "otpauth://totp/vast?issuer=vast"],
  ["DATABASE_URL", "mysql://localhost/fleet"],
  ["MONITOR_CRON", "every five seconds"],
  ["LEGACY_LISTEN", "1235"],
  ["LEGACY_LISTEN", "localhost:99999"],
  ["LLM_MODEL", "without-a-url"],
])("a bad %s (%s) is named in the error", (name, value) => {
  expect(() => readConfig({ [name]: value })).toThrow(name);
});

test("an error does not repeat the value, which may be a secret", () => {
  expect(() => readConfig({ DATABASE_URL: "mysql://user:hunter2@host/db" })).not.toThrow("hunter2");
});

test("spaces, case, a trailing slash and empty variables read as the clean values", () => {
  const typed = {
    PORT: " 8080 ",
    VAST_PACING: "OFF",
    PUBLIC_URL: "https://fleet.example.com/ ",
    VAST_API_KEY: "",
    LEGACY_LISTEN: "Off",
  };
  const clean = { PORT: "8080", VAST_PACING: "off", PUBLIC_URL: "https://fleet.example.com" };
  expect(readConfig(typed)).toEqual(readConfig(clean));
});

test.each([
  [{}, /not set/],
  [{ PUBLIC_URL: "http://localhost:3000" }, /loopback/],
  [{ PUBLIC_URL: "http://[::1]:3000" }, /loopback/],
])("workers on Vast cannot reach a manager with %o", (env, problem) => {
  expect(publicUrlProblem(readConfig(env))).toMatch(problem);
});

test.each([
  { PUBLIC_URL: "https://fleet.example.com" },
  { PUBLIC_URL: "http://127.0.0.1:3000", VAST_URL: "http://127.0.0.1:9" },
])("workers can reach a manager with %o", (env) => expect(publicUrlProblem(readConfig(env))).toBeNull());
