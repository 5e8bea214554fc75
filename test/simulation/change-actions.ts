import { pin } from "../../server/core/fleet/pin";
import * as reports from "../../server/core/fleet/reports";
import { saveWorkload } from "../../server/core/workloads/save";
import { cancelRollout, pauseRollout, resumeRollout, startRollout } from "../../server/features/rollouts/orders";
import { isLive, scanInstances } from "../../server/store/instances";
import { nextReport, oneOf, onRow, REPLIES, which } from "./actions";
import { BROKEN_IMAGE } from "./changes";
import { OPERATOR } from "./world";

/** What each kind of edit saves. `serial` makes it differ from all before it. */
const EDITS = {
  image: (serial) => ({ image: `example/job:${serial}` }),
  brokenImage: () => ({ image: BROKEN_IMAGE }),
  secret: (serial) => ({ setEnv: { KEY: `secret-number-${serial}` } }),
  run: (serial) => ({ commands: { run: `work ${serial}` } }),
  setup: (serial) => ({ commands: { setup: `fetch ${serial}`, run: "work" } }),
};

/** A tick in which the workers that a rollout waits for do their part. */
export async function rollOn(world, slow = false) {
  await world.tick();
  const rows = await scanInstances(world.db, ["vastId", "trial", "state", "stateCause"], isLive);
  for (const { vastId, trial, state, stateCause } of rows) {
    const rental = world.ours().find(({ id }) => id === vastId);
    if (!rental || !world.isWorking(rental)) continue;
    if (state === "draining" && stateCause === null) await world.asWorker(rental, reports.drained);
    for (let sent = 0; trial && sent < 4; sent++) await nextReport(world, rental, slow && !trial.undoing);
  }
}

const ROLLOUT_ORDERS = {
  pause: (services) => pauseRollout(services, OPERATOR, "job"),
  resume: (services) => resumeRollout(services, OPERATOR, "job"),
  cancel: (services) => cancelRollout(services, OPERATOR, "job"),
  rollBack: (services) => startRollout(services, OPERATOR, { name: "job", revision: 1 }),
};

/** In the form of ACTIONS. */
export const CHANGE_ACTIONS = {
  edit: [
    9,
    { kind: oneOf(...Object.keys(EDITS)), surge: oneOf(null, 1, 1, 3), ticks: oneOf(0, 2, 5) },
    async (world, { kind, surge, ticks }) => {
      for (let count = 0; count < 3; count++) world.vast.addOffer({ dph_base: 0.2 });
      await world.attempt(async (services) => {
        await saveWorkload(services, OPERATOR, { name: "job", ...EDITS[kind](++world.edits) });
        if (surge) await startRollout(services, OPERATOR, { name: "job", surge });
      });
      for (let tick = 0; surge && tick < ticks; tick++) await rollOn(world);
    },
  ],
  rollOn: [
    3,
    { ticks: oneOf(1, 4), slow: oneOf(false, false, false, true), crashAfter: oneOf(null, 20, 45, 70, 95, 130) },
    async (world, { ticks, slow, crashAfter }) => {
      if (crashAfter) world.crashAfter(crashAfter, 30);
      for (let tick = 0; tick < ticks; tick++) await rollOn(world, slow);
    },
  ],
  steer: [
    6,
    { order: oneOf(...Object.keys(ROLLOUT_ORDERS)) },
    (world, { order }) => world.attempt(ROLLOUT_ORDERS[order]),
  ],
  pin: [
    3,
    { which },
    onRow((world, { id }) =>
      world.attempt(async (services) => {
        await pin(services, OPERATOR, id, true);
        if (!world.pinnedAt.has(id)) world.pinnedAt.set(id, world.clock.now().getTime());
      }),
    ),
  ],
  rebootFault: [
    2,
    { reply: oneOf("drop", "throttled"), times: oneOf(1, 6) },
    (world, { reply, times }) => world.vast.faults.add({ operation: "reboot", times, reply: REPLIES[reply] }),
  ],
};
