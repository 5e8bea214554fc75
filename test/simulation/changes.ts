import { expect } from "vitest";
import { listRevisions } from "../../server/core/workloads/revisions";

export const BROKEN_IMAGE = "example/broken";

export async function expectWholeRevisions(world, rows) {
  const revisions = await listRevisions(world.db, "job");
  for (const rental of world.ours()) {
    const row = rows.find(({ vastId }) => vastId === rental.id);
    const { spec } = revisions.find(({ revision }) => revision === row.revision);
    expect([rental.image, rental.env.KEY], `instance ${row.id} runs its revision`).toEqual([spec.image, spec.env.KEY]);
  }
}

/**
 * Gives the ids of the instances that rollouts removed. Each had a running successor of its own, or was a replacement
 * that had taken over from nobody.
 */
export function expectRolloutsToKeepCapacity(world, rows, transitions) {
  const [states, rented, successors, removed] = [new Map(), new Set(), new Set(), new Set()];
  for (const { instanceId: id, from, to, actor, reason, at } of transitions) {
    states.set(id, to);
    if (actor !== "rollout") continue;
    if (from === null) rented.add(id);
    if (to !== "draining" && to !== "killed") continue;
    removed.add(id);
    const pinnedAt = world.pinnedAt.get(id) ?? Infinity;
    expect(Date.parse(at), `instance ${id} was pinned`).toBeLessThanOrEqual(pinnedAt);
    const successor = Number(/^Replaced by instance (\d+)/.exec(reason)?.[1]);
    if (!successor) {
      expect(rented.has(id) && !successors.has(id), `instance ${id} was withdrawn: ${reason}`).toBe(true);
      continue;
    }
    expect([states.get(successor), successors.has(successor)], `instance ${id}: ${reason}`).toEqual(["running", false]);
    successors.add(successor);
  }
  const unpassed = rows.filter(({ trial }) => trial?.role === "replacement" && !trial.passed);
  expect(unpassed, "no replacement outlives its rollout").toEqual([]);
  return removed;
}
