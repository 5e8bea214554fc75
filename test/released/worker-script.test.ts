import { describe, expect, test } from "vitest";
import { instances } from "../../server/store/schema";
import { canRunScript, containerOf } from "../features/workers/container";
import { logOf, statesOf } from "../features/workers/support";
import { startFleet } from "../support/fleet";
import { RELEASES } from "./support";

const commands = {
  setup: "echo fetched",
  benchmark: "echo 57.5",
  run: `trap 'echo finished; exit' TERM; echo 12 >"$COMPLETED_FILE"; echo working; while :; do sleep 0.1; done`,
};

describe.skipIf(!canRunScript).each(RELEASES)("a rental made by $name", ({ workerScript, rentals }) => {
  test.each([
    ["its own worker script", `exec sh '${workerScript}'`, null],
    ["today's script, fetched by its own onstart", rentals.find(({ onstart }) => onstart).onstart, 5],
  ])("works until it is drained, on %s", async (_, onstart, scriptVersion) => {
    const fleet = await startFleet({ workload: { commands, minRate: 50, health: { command: "true" } } });
    const { id, vastId } = await fleet.rent();
    const { env, apiKey, body } = fleet.vast.rental(vastId);

    const exited = containerOf({ id: vastId, env, apiKey, body, onstart }).start();

    await expect.poll(() => logOf(fleet, id, "run")).toEqual(["working"]);
    await expect.poll(async () => (await fleet.services.db.select().from(instances))[0].output?.meter.counter).toBe(12);
    await expect.poll(() => fleet.instance(id)).toMatchObject({ ready: true, scriptVersion });
    await fleet.api.mutate("instances.drain", { id });
    await exited;
    expect(await fleet.instance(id)).toMatchObject({ benchRate: 57.5, killCode: "drained" });
    expect((await statesOf(fleet, id)).slice(2).join(" ")).toBe(
      "registered params_done bench_done running draining killed",
    );
    expect([await logOf(fleet, id, "setup"), await logOf(fleet, id, "run")]).toEqual([
      ["fetched"],
      expect.arrayContaining(["finished"]),
    ]);
  });
});
