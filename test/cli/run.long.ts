import { expect, test } from "vitest";
import { spawnCli, startManagerProcess } from "../support/process";
import { newInstallation, simulator } from "./support";

test("a run whose local manager is killed starts its own, and so can still destroy its rental", async () => {
  const vast = await simulator({ bootSeconds: 600 });
  vast.addOffer();
  const env = await newInstallation(vast, { PUBLIC_URL: "" });
  const manager = await startManagerProcess(env);
  const run = spawnCli(["run", "--image", "example/job:1", "--yes", "--", "true"], env);
  await expect.poll(() => vast.rentals()).toHaveLength(1);

  await manager.stop("SIGKILL");
  const { code, stderr } = await run.stop("SIGINT");

  expect([code, vast.rentals()], stderr).toEqual([130, []]);
});
