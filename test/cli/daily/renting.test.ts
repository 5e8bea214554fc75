import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../../server/cli/remote/failures";
import { instances as instanceRows } from "../../../server/store/schema";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { runCli, tempDirectory } from "../../support/process";
import { commandsFor, printed, publish } from "../remote/support";

const ESCAPE = "\x1b]0;title\x07\x1b[2J";

test("ls needs no token beside its manager, prints what instances.list returns, and loads no server", async () => {
  const fleet = await startFleet();
  await fleet.run({ offer: { gpu_name: `RTX${ESCAPE} 4090`, dph_total: 0.5 } });
  const { env } = await publish(fleet, { demo: true });
  const coverage = tempDirectory();

  const [asJson, asTable, misspelt] = await Promise.all([
    runCli(["ls", "--json"], { ...env, NODE_V8_COVERAGE: coverage }),
    runCli(["ls"], env),
    runCli(["ls", "-w", "rendre"], env),
  ]);

  expect(JSON.parse(asJson.stdout)).toEqual(await fleet.api.query("instances.list"));
  expect(asTable.stdout).toMatch(/^1 +render +running +1× RTX.*4090 +\$0\.5\d\d\/h +50 /m);
  expect(asTable.stdout).not.toContain("\x1b");
  expect(misspelt).toMatchObject({ code: EXIT.notFound, stdout: "" });

  // The bundle names each of its sources in a comment.
  const sources = readdirSync(coverage)
    .flatMap((name) => JSON.parse(readFileSync(join(coverage, name), "utf8")).result)
    .filter(({ url }) => url.startsWith("file:"))
    .flatMap(({ url }) => [url, ...(readFileSync(new URL(url), "utf8").match(/^\/\/ \S+$/gm) ?? [])]);
  expect(sources).toContain("// server/cli/daily/ls.ts");
  expect(sources.filter((source) => /pglite|drizzle|\/next\/|\/zod\/|\/yaml\/|api\/routers/.test(source))).toEqual([]);
});

test("deploy needs consent, binds the price that it showed, and rents once however often it is repeated", async () => {
  const fleet = await startFleet();
  const { token } = await fleet.api.mutate("tokens.create", { name: "team", role: "operator", workloads: [WORKLOAD] });
  const { run, json, spawn } = commandsFor(fleet, { VAST_MANAGER_TOKEN: token });
  const [banned, ...offers] = [0.1, 0.2, 0.3, 0.4, 2].map((dph_total) => fleet.vast.addOffer({ dph_total }));
  await fleet.api.mutate("hosts.ban", { machineId: banned.machine_id });

  const [listed, unasked, tooDear, tooFew] = await Promise.all([
    json("offers", "-n", 2),
    run("deploy", WORKLOAD, offers[0].id),
    run("deploy", "-w", WORKLOAD, `#${offers[3].id}`, "--max-price", "$1,50", "--yes"),
    run("deploy", WORKLOAD, "-n", 4, "--max-price", 1, "--yes"),
  ]);
  expect(listed.offers.map(({ id }) => id)).toEqual([banned.id, offers[0].id]);
  expect(unasked).toMatchObject({ code: EXIT.notConfirmed, stderr: expect.stringMatching(/\$0\.2\d\d\/h.*--yes/s) });
  expect(tooDear).toMatchObject({ code: EXIT.failed, stderr: expect.stringContaining("over the $1.500/h accepted") });
  expect(tooFew).toMatchObject({ code: EXIT.notFound, stderr: expect.stringContaining("Only 3 offers of 4") });
  expect(await fleet.states()).toEqual([]);

  const request = ["deploy", "Render", "-n", 2, "--max-hours", 3, "--request-id", "nightly", "--yes"];
  const { ids, instances } = await json(...request);
  expect(instances).toMatchObject([{ offerId: offers[0].id, limits: { maxHours: 3 } }, { offerId: offers[1].id }]);
  expect((await json(...request)).ids).toEqual(ids);
  const rows = await fleet.services.db.select().from(instanceRows);
  expect(rows.map(({ maxPrice }) => maxPrice)).toEqual(rows.map(({ dphTotal }) => dphTotal));
  expect(rows).toHaveLength(2);

  const [interrupted, doomed] = [spawn(...request, "--wait"), spawn(...request, "--wait")];
  await Promise.all([interrupted, doomed].map((each) => printed(each, "stderr", "Waiting: #1 requested")));
  expect(await interrupted.stop("SIGINT")).toMatchObject({
    code: EXIT.interrupted,
    stderr: expect.stringContaining("billing until killed: instances 1 and 2"),
  });
  for (const id of ids) await fleet.api.mutate("instances.kill", { id, reason: "No longer needed" });
  expect(await doomed.exited).toMatchObject({
    code: EXIT.failed,
    stderr: expect.stringContaining("killed: No longer"),
  });
});

test("stop, start and kill take several ids, and kill can wait until Vast has confirmed", async () => {
  const fleet = await startFleet();
  const { run, json, spawn } = commandsFor(fleet);
  const [first, second] = await fleet.runMany(2);

  expect((await json("stop", "#1,", 2)).instances).toMatchObject([{ state: "stopped" }, { state: "stopped" }]);
  const refusals = await Promise.all([run("start", 1), run("kill", 1, 2), run("kill", 1, 99, "--yes")]);
  expect(refusals.map(({ code }) => code)).toEqual([EXIT.notConfirmed, EXIT.notConfirmed, EXIT.notFound]);
  expect(await fleet.states()).toEqual(["stopped", "stopped"]);

  const killing = spawn("kill", first.id, "--yes", "--wait");
  await printed(killing, "stderr", "Waiting: #1 killed, still billing");
  await expect.poll(() => fleet.pass(20).then(() => fleet.instance(first.id))).toMatchObject({ teardown: "confirmed" });
  expect(await killing.exited).toMatchObject({ code: 0 });

  // One refusal, and nobody reading, do not hold up the other orders.
  const starting = spawn("start", first.id, second.id, "--yes");
  starting.child.stdout.destroy();
  expect(await starting.exited).toMatchObject({
    code: EXIT.failed,
    stderr: expect.stringMatching(/cannot be started\n$/),
  });
  expect((await fleet.instance(second.id)).state).toBe("loading");
  expect((await json("status")).counts).toMatchObject({ loading: 1 });
});
