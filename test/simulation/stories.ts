import fc from "fast-check";
import { ACTIONS, oneOf } from "./actions";
import { CHANGE_ACTIONS } from "./change-actions";
import { NEVER } from "./world";

const ALL_ACTIONS = { ...ACTIONS, ...CHANGE_ACTIONS };

const drawn = (name) => fc.record({ name: fc.constant(name), ...ALL_ACTIONS[name][1] });
const anyOf = (actions) =>
  fc.oneof(...Object.entries(actions).map(([name, [weight]]) => ({ weight, arbitrary: drawn(name) })));

const SETTING = {
  caps: fc.record({ maxDph: oneOf(1, 2.5, 100), maxInstances: oneOf(3, 50) }),
  bootSeconds: oneOf(NEVER, 140),
  idleMinutes: oneOf(2, 2, null),
  quirks: fc.record({
    unlistedListings: oneOf(0, 1),
    destroySeconds: oneOf(0, 30),
    bulkDestroyPartial: fc.boolean(),
    stoppedStatus: oneOf("exited", "stopped"),
    goneError: oneOf("no_such_instance", "not_found"),
  }),
};

export const anyStory = fc.record({ ...SETTING, actions: fc.array(anyOf(ACTIONS), { maxLength: 50, size: "max" }) });

const HEALTHY = { name: "launch", style: "counting", lapse: null, limits: {} };

/** Left to chance, few stories take a rollout far. These begin with one, and move it on after each action. */
export const rolloutStory = fc.record({
  ...SETTING,
  caps: fc.record({ maxDph: oneOf(1, 100), maxInstances: oneOf(4, 50) }),
  // The first script takes new commands only through a reboot.
  script: oneOf(undefined, 3),
  actions: fc
    .tuple(drawn("edit"), fc.array(fc.tuple(anyOf(ALL_ACTIONS), drawn("rollOn")), { minLength: 2, maxLength: 10 }))
    .map(([edit, pairs]) => [HEALTHY, HEALTHY, HEALTHY, { ...edit, surge: edit.surge ?? 2 }, ...pairs.flat()]),
});

export async function perform(world, action) {
  await ALL_ACTIONS[action.name][2](world, action);
}
