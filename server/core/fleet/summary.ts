import { sum } from "../../lib/sum";
import { STATES, type State } from "../../store/shapes/states";
import type { InstanceView } from "./view";

type Rated = Pick<InstanceView, "measuredRate" | "benchRate" | "idle" | "fault">;

/** Real output once it is known, else the benchmark. An idle or failing worker makes nothing, whatever it did before. */
export function currentRate(instance: Rated): number | null {
  return instance.idle || instance.fault ? 0 : (instance.measuredRate ?? instance.benchRate);
}

type Counted = Rated & Pick<InstanceView, "state" | "ready" | "billedDph" | "numGpus" | "teardown">;

export function summarize(instances: readonly Counted[]) {
  const counts = Object.fromEntries(STATES.map((state) => [state, 0])) as Record<State, number>;
  for (const instance of instances) counts[instance.state] += 1;

  const running = instances.filter((instance) => instance.state === "running");
  const idle = instances.filter((instance) => instance.idle);
  const dphTotal = sum(instances, (instance) => instance.billedDph);
  const rate = sum(running, currentRate);
  return {
    counts,
    ready: instances.filter((instance) => instance.ready).length,
    idle: idle.length,
    dphTotal,
    idleDph: sum(idle, (instance) => instance.billedDph),
    rate,
    /** All spend, booting and stopped instances included, over what is being produced. */
    costPerUnit: rate > 0 ? dphTotal / rate : null,
    gpus: sum(instances, ({ state, numGpus }) => (state === "killed" || state === "stopped" ? 0 : numGpus)),
    pendingTeardowns: instances.filter((instance) => instance.teardown === "pending").length,
  };
}
