import { WORKLOAD } from "../../support/fleet";
import { startAutopilot } from "../autopilot/scaler/support";

export const OLD = "example/render:1";
export const NEW = "example/render:2";
export const CRASHING = { script: 3, exits: { status: 1, endings: 5, crashes: 5, lines: "" } };

/** `size` workers on the old image, and the workload saved with the new one. The test plays the workers. */
export async function startRolling({ size = 3, edit = { image: NEW }, ...options } = {}) {
  const fleet = await startAutopilot({ ...options, settings: { graceSeconds: 40, ...options.settings } });
  const { api, vast } = fleet;
  const old = await fleet.runMany(size, { rate: 100, offer: { dph_total: 0.3 } });
  await api.mutate("workloads.save", { name: WORKLOAD, ...edit });
  const workerOf = ({ vastId }) => fleet.as(vast.rental(vastId).env.VAST_MANAGER_TOKEN);
  const rollout = async () => (await api.query("workloads.rollouts")).rollouts[0];
  const seen = { fewestReady: size, mostLive: size };

  /** One look of the rollouts' job, and a tick in which new workers come up and drained ones end. */
  async function turn({ rate = 100, boot = fleet.finishBoots, each = undefined } = {}) {
    await each?.();
    await fleet.runJob("rollouts");
    const { instances } = await api.query("instances.list");
    seen.fewestReady = Math.min(seen.fewestReady, instances.filter(({ ready }) => ready).length);
    seen.mostLive = Math.max(seen.mostLive, instances.filter(({ state }) => state !== "killed").length);
    await boot(rate);
    for (const instance of await fleet.instances("draining")) await workerOf(instance).mutate("instances.drained");
    await fleet.pass((options.tickMs ?? 20_000) / 1000);
  }

  async function turnUntil(isReached, how = {}) {
    for (let left = 150; left > 0; left--) {
      if (isReached(await rollout())) return;
      await turn(how);
    }
    throw new Error(`The rollout is stuck: ${JSON.stringify(await rollout())}`);
  }

  return Object.assign(fleet, {
    old,
    seen,
    workerOf,
    rollout,
    turn,
    turnUntil,
    order: (verb, input = {}) => api.mutate(`workloads.${verb}`, { name: WORKLOAD, ...input }),
    images: () => vast.rentals().map(({ image }) => image),
    creates: () => vast.calls.filter(({ operation }) => operation === "create").length - size,
    async turns(count, how = {}) {
      for (let left = count; left > 0; left--) await turn(how);
    },
    /** Turns until the rollout is no longer running, and once more for what it leaves. */
    async settle(how = {}) {
      await turnUntil(({ state }) => state !== "running", how);
      await turn(how);
      return rollout();
    },
  });
}
