import { expect, test } from "vitest";
import { SECOND } from "../../../server/lib/clock";
import { failAlways, holdCall, order, quickFleet } from "../fleet/support";

const ERROR = { status: 500, body: "" };

test("a list that hangs is a condition after 30 s, though it has failed only once", async () => {
  const fleet = await quickFleet();
  const call = holdCall(fleet, { operation: "list", reply: "drop" });
  const tick = fleet.monitor.tick();
  await call.arrived();
  fleet.clock.advance(30 * SECOND);
  call.release();
  await tick;
  expect(await fleet.conditions()).toEqual(["vast_unreachable"]);
});

test("a start that Vast answers with 500s is logged while it lasts, and blamed on Vast", async () => {
  const fleet = await quickFleet({ workload: { deadlines: { loading: 60 } } });
  const worker = await fleet.run();
  await order(fleet, "stop", worker);
  await fleet.pass(100);
  const logged = [];
  fleet.services.logLines.on("line", (line) => logged.push(JSON.parse(line)));
  const mend = failAlways(fleet, "setState", ERROR);

  await order(fleet, "start", worker);
  await fleet.pass(60);
  mend();
  await fleet.pass(20);

  expect((await fleet.events({ types: ["transition"] })).at(-1).reason).toMatch(/Vast did not take it.*answered 500/);
  const ofStarts = logged.filter(({ endpoint }) => endpoint === "setState").map(({ msg }) => msg);
  expect(ofStarts).toEqual(["A call to Vast failed", "A call to Vast failed", "Vast answers again"]);
});
