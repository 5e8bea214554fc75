import { expect, test } from "vitest";
import { STARTUP_DEFECTS } from "../../../server/simulator/model/offer";
import { startAutopilot } from "../../features/autopilot/scaler/support";
import { WORKLOAD } from "../../support/fleet";
import { all, bannedMachines, deployAutomatically, hostRecord, quickFleet } from "./support";

async function failWith(fleet, reasons) {
  for (const reason of reasons) await (await fleet.rent()).report("failed", { reason });
}

test("each start-up error is killed at once in Vast's words, and unlike ones ban their hosts and pause nothing", async () => {
  const fleet = await quickFleet();
  const stalls = [];
  for (const [defect, [, message]] of Object.entries(STARTUP_DEFECTS)) {
    stalls.push({ defect, message, ...(await fleet.rent({ defect })) });
  }

  for (const { vastId } of stalls) fleet.vast.fastForward(vastId);
  await fleet.pass(1);

  for (const { id, defect, message } of stalls) {
    const { killReason, teardown } = await fleet.instance(id);
    expect([killReason, teardown]).toEqual([expect.stringContaining(message), "confirmed"]);
    expect(killReason.includes("launch: args")).toBe(defect === "build_error");
  }
  expect(await bannedMachines(fleet)).toHaveLength(stalls.length);
  expect(await fleet.conditions()).toEqual([]);
});

test("an image that cannot take SSH pauses its workload with the cure, and leaves no ban", async () => {
  const fleet = await quickFleet({ simulator: { quirks: { imagesWithoutSsh: /render/ } } });

  for (const _ of all(3)) fleet.vast.fastForward((await fleet.rent()).vastId);
  await fleet.pass(1);

  await expect(deployAutomatically(fleet)).rejects.toThrow(/failed alike on 3 machines.*launch: args/);
  expect(await bannedMachines(fleet)).toEqual([]);
});

test("a missing image blames no host, and the scaler tries three machines and stops", async () => {
  const fleet = await startAutopilot({ offers: 3, simulator: { quirks: { brokenImages: ["example/render:1"] } } });
  await fleet.configure({ mode: "auto", minInstances: 1 });

  for (const _ of all(4)) {
    await fleet.plan();
    await fleet.tick();
    for (const { id } of fleet.vast.rentals()) fleet.vast.fastForward(id);
    await fleet.pass(61);
    expect([await bannedMachines(fleet), await hostRecord(fleet)]).toEqual([[], []]);
  }

  const killed = await fleet.instances("killed");
  expect(killed).toMatchObject(all(3, { killCode: "pull_error" }));
  expect(new Set(killed.map(({ machineId }) => machineId)).size).toBe(3);
  expect(await fleet.conditions()).toEqual(["workload_paused"]);

  await fleet.api.mutate("workloads.save", { name: WORKLOAD, image: "example/render:2" });
  await fleet.api.mutate("workloads.resume", { name: WORKLOAD });
  await fleet.plan();
  expect(await fleet.ids("requested")).toHaveLength(1);
});

test("messages that are not known wait for the deadline, are quoted there, and are told apart", async () => {
  const fleet = await quickFleet({ workload: { deadlines: { loading: 60 } } });
  const messages = ["Error: Internal error.", "Secrets fetch failed: empty response", "4f4fb700ef54: Waiting"];
  const ids = [];
  for (const status_msg of messages) {
    const { id, vastId } = await fleet.rent();
    fleet.vast.patch(vastId, { actual_status: "loading", status_msg });
    ids.push(id);
  }

  await fleet.pass(59);
  expect(await fleet.states()).toEqual(all(3, "loading"));
  await fleet.pass(1);

  expect(await Promise.all(ids.map(fleet.instance))).toMatchObject(
    messages.map((message) => ({ killCode: "loading_deadline", killReason: expect.stringContaining(message) })),
  );
  expect(await bannedMachines(fleet)).toHaveLength(3);
});

test("three workers that fail for three reasons are three bad hosts, and rentals go on", async () => {
  const fleet = await quickFleet();

  await failWith(
    fleet,
    [
      "RuntimeError: Error 804: forward compatibility was attempted on non supported HW",
      "OSError: We couldn't connect to 'https://huggingface.co' to load this file",
      "OSError: [Errno 28] No space left on device",
    ].map((line) => `setup exited with status 1: ${line}`),
  );

  expect(await bannedMachines(fleet)).toHaveLength(3);
  await expect(deployAutomatically(fleet)).resolves.toMatchObject({ state: "requested" });
});

test("three that fail in the same words but for numbers clear their own hosts, and no other", async () => {
  const fleet = await quickFleet();
  const other = await fleet.rent();
  await other.report("failed", { reason: "Failed to initialize NVML: Unknown Error" });

  await failWith(
    fleet,
    ["7", "a41f", "0x7f3c"].map((id) => `setup exited with status 2: shard ${id} has no index`),
  );

  expect(await fleet.conditions()).toEqual(["workload_paused"]);
  expect(await bannedMachines(fleet)).toEqual([other.machineId]);
});

test("eight unlike failures in a row pause the workload all the same, however slowly they come", async () => {
  const fleet = await quickFleet();
  const reasons = [..."abcdefgh"].map((name) => `module ${name} is broken`);
  await failWith(fleet, reasons.slice(0, 7));
  await fleet.api.mutate("instances.kill", { id: (await fleet.rent()).id });
  await fleet.tick();
  expect(await fleet.conditions()).toEqual([]);

  fleet.clock.advance(25 * 3_600_000);
  await fleet.tick();
  await failWith(fleet, reasons.slice(7));

  await expect(deployAutomatically(fleet)).rejects.toThrow(/8 new workers of render failed in a row.*module h/);
  expect(await bannedMachines(fleet)).not.toEqual([]);
});
