import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { WORKLOAD } from "../../support/fleet";
import { containerOf, pathOf } from "./container";
import { IMAGE, logOf } from "./support";

export const TOOL_SETS = pathOf("busybox") ? ["the system's tools", "BusyBox"] : ["the system's tools"];
export const IDLE = "while :; do sleep 0.1; done";
export const waitFor = (file) => `until [ -f ${file} ]; do sleep 0.05; done`;

/** A rental whose container will run the real worker script. */
export async function rentWorker(fleet, commands, workload = {}) {
  await fleet.api.mutate("workloads.save", { name: WORKLOAD, image: IMAGE, commands, ...workload });
  const { id, vastId } = await fleet.rent();
  const container = containerOf(fleet.vast.rental(vastId));
  const instance = () => fleet.instance(id);
  return {
    id,
    vastId,
    container,
    instance,
    log: (source) => logOf(fleet, id, source),
    touch: (name) => writeFileSync(container.path(name), ""),
    reaches: (state) => expect.poll(async () => (await instance()).state).toBe(state),
  };
}
