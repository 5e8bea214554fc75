import { expect, test } from "vitest";
import { costPerUnit, endText, sshCommand, workingRate } from "../../app/_instance/instance";
import { DEFAULT_ORDER, searchInstances, sortInstances } from "../../app/_instance/select-instances";
import { applyPatch, telemetryPatch } from "../../app/_lib/fleet-patch";
import { outputByUnit } from "../../app/(fleet)/_components/output";
import { summarize } from "../../server/core/fleet/summary";

const instance = (id, fields = {}) => ({
  id,
  state: "running",
  symptoms: [],
  createdAt: "2026-01-01T00:00:00Z",
  ...fields,
});
const ids = (rows) => rows.map(({ id }) => id);

test("puts trouble first and the latest death before older ones", () => {
  const killed = (killedAt, teardown) => ({ state: "killed", killedAt, teardown });
  const rows = [
    instance(1, killed("2026-01-03T00:00:00Z", "confirmed")),
    instance(2, killed("2026-01-02T00:00:00Z", "confirmed")),
    instance(3, killed("2026-01-01T00:00:00Z", "pending")),
    instance(4),
    instance(5, { state: "loading" }),
    instance(6, { warning: "Vast shows it offline" }),
  ];
  expect(ids(sortInstances(rows, DEFAULT_ORDER))).toEqual([6, 5, 4, 3, 1, 2]);
});

test("sorts unknown values last in both directions", () => {
  const rows = [instance(1, { benchRate: 9 }), instance(2, { benchRate: null }), instance(3, { benchRate: 40 })];
  expect(ids(sortInstances(rows, { key: "rate", descending: false }))).toEqual([1, 3, 2]);
  expect(ids(sortInstances(rows, { key: "rate", descending: true }))).toEqual([3, 1, 2]);
});

test.each([
  ["#1", [1]],
  [" RTX_4090,  texas ", [1]],
  ["2x rtx", [12]],
  ["C.777", [12]],
  ["params_done", [12]],
  ["null", []],
])("finds %j", (search, expected) => {
  const rows = [
    instance(1, { gpuName: "RTX 4090", numGpus: 1, location: "Texas, US", vastId: null }),
    instance(12, { gpuName: "RTX 4090", numGpus: 2, vastId: 777, state: "params_done" }),
  ];
  expect(ids(searchInstances(rows, search))).toEqual(expected);
});

test.each([
  ["US", [1]],
  ["us", [1]],
  ["austral", [2]],
  ["germany", [3]],
  ["IT", []],
  ["it exited", [3]],
])("finds the place %j", (search, expected) => {
  const rows = [
    instance(1, { location: "Texas, US" }),
    instance(2, { location: "Australia, AU" }),
    instance(3, { location: "Hesse, DE", state: "killed", killReason: "It exited" }),
  ];
  expect(ids(searchInstances(rows, search))).toEqual(expected);
});

test("the rows' rates add up to the fleet's", () => {
  const rows = ["running", "stopped", "killed", "bench_done"].map((state, id) =>
    instance(id, { state, benchRate: 50, dphTotal: 1 }),
  );
  expect(rows.map(workingRate)).toEqual([summarize(rows).rate, null, null, null]);
  expect(rows.map(costPerUnit)).toEqual([0.02, null, null, null]);
});

test("each unit has its own rate, in an order that spend and idleness do not change", () => {
  const output = (frames) =>
    outputByUnit(
      [
        instance(1, { workload: "proofs", benchRate: 40, billedDph: 1 }),
        instance(2, { workload: "frames", benchRate: 900, ...frames }),
      ],
      (workload) => workload,
    ).map(({ unit, rate }) => `${rate} ${unit}`);
  for (const billedDph of [0.5, 2]) expect(output({ billedDph })).toEqual(["900 frames", "40 proofs"]);
  expect(output({ idle: true })).toEqual(["0 frames", "40 proofs"]);
});

test.each([
  ["ordered", "Killed by ada", "Killed by ada"],
  ["exited", "It exited", "Killed: It exited"],
  ["released", "Let go by ada", "Let go by ada"],
  ["account_moved", "The fleet moved", "Written off: The fleet moved"],
  ["not_rented", "The offer was gone", "Not rented: The offer was gone"],
])("says once how an instance ended with %s", (killCode, killReason, text) =>
  expect(endText({ killCode, killReason })).toBe(text),
);

test("applies a patch without touching other rows or inventing one from telemetry", () => {
  const before = [instance(1), instance(2), instance(3)];
  const patched = applyPatch(before, { changed: [{ id: 2, state: "draining" }, instance(4)], removed: [3] });
  const after = applyPatch(
    patched,
    telemetryPatch([
      [2, 97, 70],
      [3, 50, 60],
    ]),
  );
  expect(ids(after)).toEqual([1, 2, 4]);
  expect(after[0]).toBe(before[0]);
  expect(after[1]).toMatchObject({ state: "draining", gpuUtil: 97, gpuTemp: 70 });
});

test("offers no SSH command for a host name that a shell would act on", () => {
  const command = (host) => sshCommand({ state: "running", ssh: { host, port: 2222 } });
  expect(command("ssh4.example.com")).toBe("ssh -p 2222 root@ssh4.example.com");
  for (const host of ["a; echo hi", "$(echo hi)", "a b", "a\n"]) expect(command(host)).toBeNull();
});
