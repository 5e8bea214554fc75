import { expect, test } from "vitest";
import { startFleet, WORKLOAD } from "../../../support/fleet";
import { showCalls } from "../support";

async function startEnrolling(workload = {}) {
  const fleet = await startFleet({ workload });
  const { token, env } = await fleet.api.mutate("workloads.createEnrolmentToken", { name: WORKLOAD });
  const register = (vastId, bootId = "first") =>
    fleet.as(token).mutate("instances.register", { label: `C.${vastId}`, bootId });
  return { fleet, token, register, rentByHand: (fields = {}) => fleet.vast.addRental({ env, ...fields }) };
}

test("a rental with a null label joins under the workload's gate, with a token of its own", async () => {
  const { fleet, register, rentByHand } = await startEnrolling({ maxCostPerUnit: 0.008 });
  const [one, other] = [rentByHand({ label: null, dph_total: 0.45 }), rentByHand()];
  const [first, repeat] = await Promise.all([register(one.id), register(one.id)]);
  expect(first).toMatchObject({ state: "registered", runnerId: 1, minRate: 57 });
  expect(repeat).toEqual(first);
  expect((await register(other.id)).token).not.toBe(first.token);

  await fleet.as(first.token).mutate("instances.paramsDone");
  expect(await fleet.states()).toEqual(["params_done", "registered"]);
  expect(await fleet.instance(first.id)).toMatchObject({ vastId: one.id, workload: WORKLOAD });
  expect(await register(one.id, "second")).toEqual(first);

  await fleet.api.mutate("instances.kill", { id: first.id });
  expect((await register(one.id, "third")).state).toBe("killed");
});

test("a rental that was not started with the token cannot be enrolled, whoever manages it", async () => {
  const { fleet, register } = await startEnrolling();
  const deployed = await fleet.run();
  const foreign = fleet.vast.addRental({ env: { VAST_MANAGER_TOKEN: "another" } });
  for (const vastId of [deployed.vastId, foreign.id, fleet.vast.addRental().id, 999]) {
    await expect(register(vastId)).rejects.toMatchObject({ code: "FORBIDDEN" });
  }
  await expect(register("abc")).rejects.toThrow("label must be the container's C.<id>");
  expect(await fleet.states()).toEqual(["running"]);
  expect((await deployed.report("heartbeat")).state).toBe("running");
});

test("the enrolment token opens nothing else, and nothing once it is replaced", async () => {
  const { fleet, token, register, rentByHand } = await startEnrolling();
  const rental = rentByHand();
  const joined = await register(rental.id);
  await expect(fleet.as(token).mutate("instances.heartbeat")).rejects.toThrow("the `token` from its reply");
  await expect(fleet.as(token).query("instances.list")).rejects.toMatchObject({ code: "FORBIDDEN" });
  await expect(fleet.dashboard({ token })).rejects.toThrow();

  await fleet.api.mutate("workloads.createEnrolmentToken", { name: WORKLOAD });
  await expect(register(rental.id)).rejects.toMatchObject({ code: "UNAUTHORIZED" });
  expect((await fleet.as(joined.token).mutate("instances.heartbeat")).state).toBe("registered");
});

test("guessed ids cost few calls to Vast, and hold up no listed rental", async () => {
  const { fleet, register, rentByHand } = await startEnrolling();
  await Promise.allSettled(Array.from({ length: 40 }, (_, index) => register(900 + index)));
  const rental = rentByHand();
  await fleet.pass(60);
  expect((await register(rental.id)).state).toBe("registered");
  expect(showCalls(fleet)).toBe(10);
});

test("a rental that was adopted first keeps its row, and cannot join again once it is let go", async () => {
  const { fleet, register, rentByHand } = await startEnrolling();
  const rental = rentByHand();
  await fleet.pass(60);
  const { id } = await fleet.api.mutate("instances.adopt", { vastId: rental.id });
  const { token, ...reply } = await register(rental.id);
  expect(reply.id).toBe(id);
  expect((await fleet.as(token).mutate("instances.running")).state).toBe("running");
  expect((await fleet.instance(id)).workload).toBe(WORKLOAD);

  await fleet.api.mutate("instances.setLimits", { id, limits: { maxHours: 5 } });
  await expect(fleet.api.mutate("instances.release", { id })).rejects.toThrow(/would still destroy it/);
  await fleet.api.mutate("instances.setLimits", { id, limits: { maxHours: null } });
  await fleet.api.mutate("instances.release", { id });
  await expect(register(rental.id, "second")).rejects.toThrow(/was let go/);
});
