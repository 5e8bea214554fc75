import { createServer, request } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { conditionOf } from "../../core/fleet/support";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { freePort } from "../../support/ports";
import { canRunScript } from "./container";
import { IDLE, rentWorker, TOOL_SETS } from "./scripted";

const run = `echo $VAST_MANAGER_URL >url; ${IDLE}`;

/** Another address of the same manager. It loses the replies that `loses` picks. */
async function proxyTo(url, port, loses = (_request) => false) {
  const proxy = createServer((asked, reply) => {
    const onward = request(url + asked.url, { method: asked.method, headers: asked.headers }, (answer) => {
      if (loses(asked)) reply.destroy();
      else answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
    });
    asked.pipe(onward.on("error", () => reply.destroy()));
  });
  await new Promise((resolve) => proxy.listen(port, "127.0.0.1", resolve));
  const close = () => void proxy.close().closeAllConnections();
  onTestFinished(close);
  return close;
}

describe.skipIf(!canRunScript)("the worker script", () => {
  test.each(TOOL_SETS)("runs an operator's commands once each, within their limits, with %s", async (tools) => {
    const fleet = await startFleet();
    const worker = await rentWorker(fleet, { run }, { env: { KEY: "a-secret-value" } });
    if (tools === "BusyBox") worker.container.installBusyBox();
    worker.container.start();
    await worker.reaches("running");
    async function exec(command, more = {}) {
      const { execId } = await fleet.api.mutate("instances.exec", { id: worker.id, command, ...more });
      const result = () => fleet.api.query("instances.execResult", { execId });
      await expect.poll(result).toMatchObject({ done: true });
      return result();
    }

    const [quoted, slow, flood] = await Promise.all([
      exec(`echo once >>ran; printf '%s\\n' "it's \\"é\\" $KEY"; echo 'to stderr' >&2; exit 3`),
      exec("echo begun; timeout 60 sleep 59", { timeoutSeconds: 1 }),
      exec("seq 100000; head -c 99 /dev/zero"),
    ]);

    expect(quoted).toMatchObject({ exitCode: 3, output: `it's "é" [redacted]\nto stderr\n`, truncated: false });
    expect(slow).toMatchObject({ timedOut: true, output: "begun\n" });
    expect(flood).toMatchObject({
      exitCode: 0,
      truncated: true,
      output: expect.stringMatching(/^\d{5}\n[\d\n]*100000\n$/),
    });
    expect(flood.output.length).toBeLessThanOrEqual(65_536);
    expect([worker.container.read("ran"), (await worker.instance()).ready]).toEqual(["once\n", true]);
  });

  test("asks again for a job whose reply was lost, in place of running the old commands", async () => {
    const port = await freePort();
    const fleet = await startFleet({ env: { PUBLIC_URL: `http://127.0.0.1:${port}` } });
    let jobs = 0;
    await proxyTo(fleet.url, port, ({ url }) => url === "/worker/job" && ++jobs === 2);
    const { container } = await rentWorker(fleet, { run: `echo first >>ran; ${IDLE}` });
    container.start();
    await expect.poll(() => container.read("ran")).toBe("first\n");
    await container.stop();
    await fleet.api.mutate("workloads.save", { name: WORKLOAD, commands: { run: `echo second >>ran; ${IDLE}` } });
    container.start();
    await expect.poll(() => container.read("ran")).toBe("first\nsecond\n");
  });

  test("moves to a new address once that answers, and keeps it over a restart of its container", async () => {
    const [oldPort, newPort] = [await freePort(), await freePort()];
    const [oldUrl, newUrl] = [oldPort, newPort].map((port) => `http://127.0.0.1:${port}`);
    const fleet = await startFleet({ env: { PUBLIC_URL: oldUrl } });
    const closeOld = await proxyTo(fleet.url, oldPort);
    const { id, container, instance, log, reaches } = await rentWorker(fleet, { run });
    container.start();
    await reaches("running");

    await fleet.restart(undefined, { PUBLIC_URL: newUrl });
    await fleet.tick();
    expect((await conditionOf(fleet, "old_address")).message).toContain(`instance ${id} is ${oldUrl}`);
    await expect.poll(async () => String(await log("worker"))).toContain("does not answer yet");
    expect(await instance()).toMatchObject({ managerUrl: oldUrl });

    await proxyTo(fleet.url, newPort);
    await expect.poll(instance).toMatchObject({ managerUrl: newUrl });
    await fleet.tick();
    expect(await fleet.conditions()).toEqual([]);

    await fleet.api.mutate("instances.restart", { id });
    await expect.poll(() => container.read("url")).toBe(`${newUrl}\n`);

    closeOld();
    await container.stop();
    container.start();
    await expect.poll(async () => (await fleet.events()).map(({ reason }) => reason)).toContain("The worker restarted");
  });
});
