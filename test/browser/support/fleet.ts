import { expect } from "@playwright/test";
import type { OfferSpec, Simulator } from "../../../server/simulator";
import type { State } from "../../../server/store/shapes/states";
import type { ManagerAccess } from "./manager";

export const WORKLOAD = { name: "prover", image: "example/prover:1", unit: "proofs", minRate: 10 };

/** Sets a fleet up through the public API, and plays its workers. */
export function fleetDriver(manager: ManagerAccess, sim: Simulator) {
  const view = async (id: number) =>
    (await manager.api.instances.list.query({})).instances.find((row) => row.id === id);

  const reaches = (id: number, state: State) =>
    expect.poll(async () => (await view(id))?.state, { intervals: [50] }).toBe(state);

  /** Once the instance is rented: its ids, and its worker's procedures. */
  async function rented(id: number) {
    await expect.poll(async () => (await view(id))?.vastId, { intervals: [50] }).toBeTruthy();
    const vastId = (await view(id))?.vastId as number;
    const worker = manager.clientFor(sim.rental(vastId)?.env.VAST_MANAGER_TOKEN as string).instances;
    return { id, vastId, worker };
  }

  /** Rents a new offer, and leaves it `loading`. */
  async function deploy(offer: OfferSpec = {}) {
    await manager.api.workloads.save.mutate(WORKLOAD);
    const { id } = await manager.api.deploy.create.mutate({ offerId: sim.addOffer(offer).id, workload: WORKLOAD.name });
    return rented(id);
  }

  /** Rents a new offer, and takes it to `running` at the offer's `trueRate`. */
  async function run(offer: OfferSpec = {}) {
    const instance = await deploy(offer);
    await instance.worker.register.mutate({});
    await instance.worker.paramsDone.mutate({});
    await instance.worker.benchDone.mutate({ rate: offer.trueRate ?? 60 });
    await instance.worker.running.mutate({});
    return instance;
  }

  return { view, reaches, rented, deploy, run };
}
