import { describe, expect, test } from "vitest";
import { canRunScript, containerOf, pathOf } from "../../features/workers/container";
import { startFleet, WORKLOAD } from "../../support/fleet";

const IMAGE = "alpine:3";

async function rentContainer(workload) {
  const fleet = await startFleet({ workload: { image: IMAGE, launch: "args", ...workload } });
  const { id, vastId } = await fleet.rent();
  return { fleet, id, container: containerOf(fleet.vast.rental(vastId)) };
}

describe.skipIf(!canRunScript || !pathOf("busybox"))("the args launch", () => {
  test("runs the worker script with only BusyBox and curl, shows no SSH address, and passes a stop on", async () => {
    const { fleet, id, container } = await rentContainer({ commands: { run: 'echo "$PATH" >path; exec sleep 600' } });
    container.keepOnlyBusyBox();
    const exited = container.start();
    await expect.poll(async () => (await fleet.instance(id)).state).toBe("running");
    await expect.poll(() => container.read("path")).toBe(`${container.bin}\n`);
    await fleet.tick();
    expect(await fleet.instance(id)).toMatchObject({ vastStatus: "running", ssh: null });

    container.terminate();
    expect(await exited).toBe(0);
    expect(container.output()).toContain("Stopped by a signal");
  });

  test.each([
    ["that needs bash", "", '[[ $# = 0 ]] && echo "it\'s $((6 * 7))" >out'],
    ["with its own #! line", "#!/usr/bin/awk -f\n", 'BEGIN { print "it\'s " 6 * 7 > "out" }'],
    ["that leaves its job in the background", "", '(sleep 0.2; echo "it\'s 42" >out) &\nexit 3'],
  ])("runs an onstart %s, and stays up after it as under SSH", async (_, firstLine, script) => {
    const { container } = await rentContainer({ onstart: firstLine + script });
    const exited = container.start();
    await expect.poll(() => container.read("out")).toBe("it's 42\n");

    expect(container.terminate()).toBe(true);
    expect(await exited).toBe(0);
  });
});

test("the longest onstart that args allows is one that Vast takes, whichever is saved first", async () => {
  const fleet = await startFleet({ workload: { onstart: "#".repeat(16_384) } });
  const save = (fields) => fleet.api.mutate("workloads.save", { name: WORKLOAD, image: IMAGE, ...fields });

  await expect(save({ launch: "args" })).rejects.toThrow(/^onstart is over 15872 bytes/);
  expect((await fleet.api.query("workloads.list")).workloads).toMatchObject([{ launch: "ssh" }]);
  await save({ launch: "args", onstart: "#".repeat(15_872) });
  await expect(save({ onstart: "é".repeat(8_000) })).rejects.toMatchObject({ code: "BAD_REQUEST" });

  expect(fleet.vast.rental((await fleet.rent()).vastId).body.runtype).toBe("args");
});

test.skipIf(!canRunScript).each([
  [{}, true],
  [{ VIRTUAL_ENV: "/opt/mine" }, false],
])("on an image of Vast's with the variables %j, commands find its Python first: %s", async (env, found) => {
  const commands = { setup: 'echo "$PATH" >path' };
  const { container } = await rentContainer({ image: "vastai/pytorch:cuda-12.8", launch: "ssh", env, commands });
  container.start();

  await expect.poll(() => container.read("path")).toBe(`${found ? "/venv/main/bin:" : ""}${container.env.PATH}\n`);
});
