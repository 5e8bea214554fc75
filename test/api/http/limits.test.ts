import { expect, test } from "vitest";
import { rateLimit } from "../../../server/lib/rate-limit";
import { ADMIN_TOKEN, startFleet } from "../../support/fleet";

async function post(fleet, path, body, token = ADMIN_TOKEN) {
  // With no content type, as `curl -d` and simple scripts send it.
  const response = await fetch(fleet.url + path, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body,
  });
  return { status: response.status, body: await response.json() };
}

test("curl is enough: no content type is needed, nor a body for a report without input", async () => {
  const fleet = await startFleet();
  const { token } = await fleet.rent();
  expect((await post(fleet, "/api/trpc/settings.update", '{"maxDph":3}')).body.result.data.maxDph).toBe(3);
  expect((await post(fleet, "/api/trpc/instances.register", undefined, token)).body.result.data.state).toBe(
    "registered",
  );
});

test.each([
  ["settings.update", { graceSeconds: 0 }, /^graceSeconds: /],
  ["settings.update", { maxDPH: 3 }, /maxDPH/],
  ["instances.kill", { id: "seven" }, /^id: must be a whole number/],
  ["instances.kill", { id: 2 ** 40 }, /^id: /],
  ["hosts.ban", { machineId: 7, reason: "a\0b" }, /^reason: .*NUL/],
  ["workloads.save", { name: "a", image: "b", env: { "no good": "1" } }, /variable's name/],
])("%s with %j is refused, naming the cause", async (path, input, cause) => {
  const fleet = await startFleet();
  await expect(fleet.api.mutate(path, input)).rejects.toMatchObject({
    code: "BAD_REQUEST",
    message: expect.stringMatching(cause),
  });
});

test("an oversized body, an oversized batch and broken JSON are refused", async () => {
  const fleet = await startFleet();
  const huge = await post(fleet, "/api/trpc/settings.update", JSON.stringify({ pad: "x".repeat(3 * 2 ** 20) }));
  expect([huge.status, huge.body.error.message]).toEqual([413, "The request's body is over 2 MiB"]);

  const batch = await post(fleet, `/api/trpc/${Array(101).fill("settings.update")}?batch=1`, "{}");
  expect([batch.status, JSON.stringify(batch.body)]).toEqual([400, expect.stringMatching(/batch/i)]);

  const broken = await post(fleet, "/api/trpc/settings.update", "{");
  expect([broken.status, broken.body.error.data.stack]).toEqual([400, undefined]);
  expect((await post(fleet, "/auth/sign-in", "x".repeat(20_000))).status).toBe(413);
});

test("guessing at sign-in is cut off, and locks out neither workers nor a token already in use", async () => {
  const fleet = await startFleet();
  const worker = await fleet.rent();
  const statuses = [];
  for (let guess = 0; guess < 22; guess++) {
    statuses.push((await post(fleet, "/auth/sign-in", JSON.stringify({ token: `guess-${guess}` }))).status);
  }
  expect(statuses).toEqual([...Array(20).fill(401), 429, 429]);
  expect(await worker.report("register")).toMatchObject({ state: "registered" });
  expect(await fleet.states()).toEqual(["registered"]);
});

test("a rate limit states itself, and counts each key apart", async () => {
  const limit = rateLimit("knocks", 2, 3_600);
  await limit.spend("a");
  await limit.spend("a");
  await expect(limit.spend("a")).rejects.toThrow("Too many knocks: the limit is 2 in 3600 s");
  await expect(limit.spend("b")).resolves.toBeUndefined();
});

test("a worker that floods is refused, and others are not", async () => {
  const fleet = await startFleet();
  const [flooder, quiet] = [await fleet.rent(), await fleet.rent()];
  const batch = `/api/trpc/${Array(100).fill("instances.drained")}?batch=1`;
  const flood = async () => JSON.stringify((await post(fleet, batch, "{}", flooder.token)).body);
  await expect.poll(flood, { interval: 1 }).toContain("Too many calls from this worker");
  expect(await quiet.report("register")).toMatchObject({ state: "registered" });
});
