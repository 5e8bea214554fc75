import { createServer, request } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { conditionOf } from "../../core/fleet/support";
import { startFleet } from "../../support/fleet";
import { freePort } from "../../support/ports";
import { canRunScript } from "./container";
import { IDLE, rentWorker, TOOL_SETS } from "./scripted";

const run = `echo $$ >>pids; ${IDLE}`;

/** Another address of the same manager. */
async function proxyTo(url, port) {
  const proxy = createServer((asked, reply) => {
    const onward = request(url + asked.url, { method: asked.method, headers: asked.headers }, (answer) => {
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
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
      exec("echo begun; sleep 60", { timeoutSeconds: 1 }),
      exec("seq 100000"),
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

  test("starts its run again on an operator's order", async () => {
    const fleet = await startFleet();
    const { id, container, reaches } = await rentWorker(fleet, { run });
    container.start();
    await reaches("running");
    await expect.poll(() => container.read("pids")).toMatch(/^\d+\n$/);
    await fleet.api.mutate("instances.restart", { id });
    await expect.poll(() => container.read("pids")).toMatch(/^\d+\n\d+\n$/);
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

    closeOld();
    await container.stop();
    container.start();
    await expect.poll(async () => (await fleet.events()).map(({ reason }) => reason)).toContain("The worker restarted");
  });
});
