import { expect, test } from "vitest";
import { ban } from "../../../server/core/fleet/ban";
import { HOUR } from "../../../server/lib/clock";
import { startFleet } from "../../support/fleet";

async function bansOf({ api, clock }) {
  const { bans } = await api.query("hosts.bans");
  const hoursLeft = ({ expiresAt }) => expiresAt && (Date.parse(expiresAt) - clock.now().getTime()) / HOUR;
  return Object.fromEntries(bans.map((each) => [each.machineId, [each.reason, hoursLeft(each), each.automatic]]));
}

test("a ban never shortens another, and drops no reason", async () => {
  const fleet = await startFleet();
  await fleet.api.mutate("hosts.ban", { machineId: 1, reason: "stole a key" });
  await fleet.api.mutate("hosts.ban", { machineId: 2, reason: "slow", hours: 0.5 });
  await ban(fleet.services, { kind: "agent" }, [{ machineId: 3, reason: "failed" }]);

  const machines = [{ machineId: 1, reason: "on the list" }, { machineId: 2 }, { machineId: 3 }, { machineId: 4 }];
  expect(await fleet.api.mutate("hosts.banMany", { machines, hours: 1 })).toEqual({ killed: [], keptLonger: [1, 3] });

  expect(await bansOf(fleet)).toEqual({
    1: ["stole a key", null, false],
    2: ["slow", 1, false],
    3: ["failed", 24, false],
    4: ["Banned by admin", 1, false],
  });
});

test("an instance's events include the ban that it caused", async () => {
  const fleet = await startFleet({ workload: { minRate: 40 } });
  const { id, machineId, report } = await fleet.rent();
  await report("register");
  await report("paramsDone");
  await report("benchDone", { rate: 1 });
  expect(await fleet.events({ instanceId: id, types: ["host"] })).toMatchObject([{ machineId, action: "banned" }]);
});
