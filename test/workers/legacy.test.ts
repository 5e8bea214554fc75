import { expect, test } from "vitest";
import { ADMIN_TOKEN } from "../support/fleet";
import { IMAGE, logOf, showCalls, startLegacyFleet, statesOf } from "./support";

const label = (vastId) => ({ label: `C.${vastId}`, min_rate: 1 });

test("an existing image goes through the same states, and may repeat each call", async () => {
  const { fleet, call } = await startLegacyFleet({ workload: { minRate: 50 } });
  const { id, vastId } = await fleet.rent();
  const { uuid, ...registered } = await call("/register", label(vastId));
  expect(registered).toEqual({ status: 200, runner_id: 1 });

  const steps = [
    ["/register", label(vastId), { uuid, runner_id: 1 }],
    ["/param-done", { uuid }, { ok: true }],
    ["/bench-done", { uuid, rate: 55 }, { ok: true, passed: true }],
    ["/running", { uuid }, { ok: true }],
    [`/runner-id?uuid=${uuid}`, undefined, { runner_id: 1 }],
  ];
  for (const [path, body, reply] of [...steps, ...steps])
    expect(await call(path, body)).toEqual({ status: 200, ...reply });
  expect((await statesOf(fleet, id)).join(" ")).toBe("requested loading registered params_done bench_done running");

  const headers = { "X-Instance-UUID": uuid, "X-Log-Source": "cuzk" };
  expect(await call("/api/log-push", "one\ntwo", headers)).toEqual({ status: 204 });
  expect((await call("/api/log-push", "x".repeat(256 * 1024 + 1), headers)).status).toBe(413);
  expect(await logOf(fleet, id, "cuzk")).toEqual(["one", "two"]);

  await call("/bench-done", { uuid, rate: 0 });
  expect(await fleet.instance(id)).toMatchObject({ state: "running", benchRate: 55 });
  await fleet.api.mutate("instances.kill", { id });
  expect(await call("/running", { uuid })).toEqual({ status: 404, error: "This instance has been killed" });
});

test("a rental with a workload's image joins under our gate, not the caller's", async () => {
  const { fleet, call } = await startLegacyFleet({ workload: { minRate: 50 } });
  const rental = fleet.vast.addRental({ image: `docker.io/${IMAGE}` });
  const [{ uuid }, repeat] = await Promise.all([1, 2].map(() => call("/register", label(rental.id))));
  expect(repeat.uuid).toBe(uuid);
  expect((await call("/bench-done", { uuid, rate: 0 })).status).toBe(400);
  await call("/param-done", { uuid });
  expect((await call("/running", { uuid })).status).toBe(400);
  expect(await call("/bench-done", { uuid, rate: 20 })).toEqual({ status: 200, ok: true, passed: false });
  expect(await fleet.states()).toEqual(["killed"]);
});

test("other rentals are refused, at the cost of few calls to Vast", async () => {
  const { fleet, call } = await startLegacyFleet();
  const otherImage = fleet.vast.addRental({ image: "example/notebook:1" });
  const otherManager = fleet.vast.addRental({ image: IMAGE, label: `vm-00000000-${crypto.randomUUID()}` });
  for (const vastId of [otherImage.id, otherManager.id, 999]) {
    expect((await call("/register", label(vastId))).status).toBe(404);
  }
  await Promise.all(Array.from({ length: 40 }, (_, index) => call("/register", label(900 + index))));
  expect(await fleet.states()).toEqual([]);

  const ours = fleet.vast.addRental({ image: IMAGE });
  await fleet.pass(60);
  expect((await call("/register", label(ours.id))).status).toBe(200);
  expect(showCalls(fleet)).toBe(6);
});

test("an instance that has used its token is out of reach", async () => {
  const { fleet, call } = await startLegacyFleet({ workload: { minRate: 50 } });
  const worker = await fleet.rent();
  const { uuid } = await call("/register", label(worker.vastId));
  await worker.report("paramsDone");
  const replies = await Promise.all([
    call("/register", label(worker.vastId)),
    ...["/param-done", "/bench-done", "/running"].map((path) => call(path, { uuid, rate: 0 })),
    call(`/runner-id?uuid=${uuid}`),
    call("/api/log-push", "line", { "X-Instance-UUID": uuid }),
  ]);
  expect(replies.map((reply) => reply.status)).toEqual(Array(6).fill(404));
  expect(await fleet.states()).toEqual(["params_done"]);
});

test("the listener serves no operator and no browser, and the main port serves none of its routes", async () => {
  const { fleet, call } = await startLegacyFleet();
  const { vastId } = await fleet.rent();
  for (const path of ["/status", "/bad-host", "/api/trpc/instances.list"]) {
    expect((await call(path, undefined, { authorization: `Bearer ${ADMIN_TOKEN}` })).status).toBe(404);
  }
  expect((await call("/register", label(vastId), { origin: "https://example.com" })).status).toBe(403);
  expect((await fetch(`${fleet.url}/register`, { method: "POST", body: JSON.stringify(label(vastId)) })).status).toBe(
    404,
  );
  for (const [path, body] of [
    ["/register", "{"],
    ["/register", { label: "box" }],
    ["/running", { uuid: "\0" }],
    ["/runner-id"],
  ]) {
    expect(await call(path, body)).toEqual({ status: 400, error: expect.any(String) });
  }
  expect(await fleet.states()).toEqual(["loading"]);
});
