import { announceDemand } from "../../../../server/features/autopilot/demand/watch";
import { createRunner } from "../../../../server/features/autopilot/scaler/runner";
import { startFleet, WORKLOAD } from "../../../support/fleet";

/** A fleet whose scaler plans when the test says so, with `offers` machines on sale at $0.30/h and up. */
export async function startAutopilot({ offers = 12, ...options } = {}) {
  const fleet = await startFleet(options);
  const { api, vast } = fleet;
  for (let index = 0; index < offers; index++) vast.addOffer({ dph_total: 0.3 + index / 1000 });
  const run = createRunner(fleet.services, WORKLOAD);
  const instances = async (...states) =>
    (await api.query("instances.list")).instances.filter(({ state }) => states.includes(state));

  return Object.assign(fleet, {
    instances,
    ids: async (...states) => (await instances(...states)).map(({ id }) => id),
    configure: (policy) => api.mutate("scaler.configure", { workload: WORKLOAD, ...policy }),
    demand: (queued, running = 0) => api.mutate("demand.report", { workload: WORKLOAD, queued, running }),
    scaler: () => api.query("scaler.get", { workload: WORKLOAD }),
    async plan() {
      await announceDemand(fleet.services);
      await run();
    },
    /** Takes every booting instance to `running`. */
    async finishBoots(rate = 50) {
      await fleet.tick();
      for (const { vastId } of await instances("loading")) {
        const worker = fleet.as(vast.rental(vastId).env.VAST_MANAGER_TOKEN);
        await worker.mutate("instances.register");
        await worker.mutate("instances.paramsDone");
        await worker.mutate("instances.benchDone", { rate });
        await worker.mutate("instances.running");
      }
    },
  });
}
