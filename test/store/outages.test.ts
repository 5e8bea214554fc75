import { expect, onTestFinished, test } from "vitest";
import { MINUTE, SECOND } from "../../server/lib/clock";
import { watchDatabase } from "../../server/store/outages";
import { startFleet } from "../support/fleet";

test("each outage of 5 s or more is announced once it is over, and shown for ten minutes", async () => {
  const fleet = await startFleet();
  let answer = Promise.resolve;
  const watch = watchDatabase({ ...fleet.services, database: { ping: () => answer.call(Promise) } });
  onTestFinished(watch.stop);
  for (const seconds of [60, 2, 8]) {
    answer = Promise.reject;
    await watch.check();
    expect(watch.isDown).toBe(true);
    fleet.clock.advance(seconds * SECOND);
    answer = Promise.resolve;
    await expect.poll(() => watch.isDown).toBe(false);
    await watch.check();
  }
  const reasons = (await fleet.events({ types: ["condition"] })).map(({ reason }) => /for \d+ s/.exec(reason)[0]);
  expect(reasons).toEqual(["for 60 s", "for 8 s"]);

  fleet.clock.advance(11 * MINUTE);
  await fleet.tick();
  expect(await fleet.conditions()).toEqual([]);
});
