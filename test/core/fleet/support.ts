import { expect } from "vitest";
import { deploy } from "../../../server/core/fleet/deploy";
import { startFleet, WORKLOAD } from "../../support/fleet";

/** Two of the test fleet's ticks. */
export const GRACE = 40;
/** Long enough to see trouble, wait out the grace period, and destroy. */
export const PAST_GRACE = 80;

export const quickFleet = (options = {}) =>
  startFleet({ ...options, settings: { graceSeconds: GRACE, ...options.settings } });

export const callsTo = (fleet, ...operations) => fleet.vast.calls.filter((call) => operations.includes(call.operation));
export const destroys = (fleet) => callsTo(fleet, "destroy", "bulkDestroy");
export const failAlways = (fleet, operation, reply, more = {}) =>
  fleet.vast.faults.add({ operation, reply, times: Infinity, ...more });

export const stateOf = async (fleet, { id }) => (await fleet.instance(id)).state;
export const spend = async (fleet) => (await fleet.api.query("instances.summary")).dphTotal;
export const bannedMachines = async (fleet) => (await fleet.api.query("hosts.bans")).bans.map((ban) => ban.machineId);
export const hostRecord = async (fleet) => (await fleet.api.query("hosts.results")).results;
export const unmanaged = async (fleet) => (await fleet.api.query("instances.unmanaged")).unmanaged;
export const order = (fleet, verb, { id }) => fleet.api.mutate(`instances.${verb}`, { id });
export const all = (count, value) => Array(count).fill(value);

/** A deploy of a new offer, as the scaler would make it. */
export const deployAutomatically = (fleet, offer = {}, workload = WORKLOAD) =>
  deploy(fleet.services, { kind: "scaler" }, { offerId: fleet.vast.addOffer(offer).id, workload });

/** Running instances that owe no reports, which is the cheap way to a fleet of several pages. */
export async function adoptMany(fleet, count) {
  const rentals = Array.from({ length: count }, () => fleet.vast.addRental());
  await fleet.tick();
  const adopted = [];
  for (const { id: vastId } of rentals) {
    adopted.push({
      vastId,
      ...(await fleet.api.mutate("instances.adopt", { vastId, workload: WORKLOAD, disposable: true })),
    });
  }
  return adopted;
}

/** Holds the next such call at the simulator until `release`, to stage a race. */
export function holdCall(fleet, fault) {
  let release;
  let hasArrived = false;
  const until = new Promise((resolve) => {
    release = resolve;
  });
  const when = (call) => {
    const matches = fault.when?.(call) ?? true;
    hasArrived ||= Boolean(matches);
    return matches;
  };
  fleet.vast.faults.add({ ...fault, when, until });
  return { release, arrived: () => expect.poll(() => hasArrived).toBe(true) };
}

/** One tick a minute, for tests that span many. */
export const minuteFleet = (options = {}) =>
  startFleet({ tickMs: 60_000, ...options, settings: { graceSeconds: 120, ...options.settings } });
export const beatAll = (workers, beat = {}) => Promise.all(workers.map((worker) => worker.report("heartbeat", beat)));
export const conditionOf = async (fleet, kind) => (await fleet.status()).conditions.find((each) => each.kind === kind);
export const saveWorkload = (fleet, fields) =>
  fleet.api.mutate("workloads.save", { name: WORKLOAD, image: "example/render:1", ...fields });
