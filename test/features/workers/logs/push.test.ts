import { expect, it } from "vitest";
import { MAX_LOG_BYTES } from "../../../../server/features/workers/logs/trim";
import { ADMIN_TOKEN, startFleet } from "../../../support/fleet";

async function setUp(options = {}) {
  const fleet = await startFleet(options);
  const worker = await fleet.run();
  const read = (query = {}) => fleet.api.query("logs.read", { id: worker.id, ...query });
  return {
    fleet,
    worker,
    read,
    texts: async (query = {}) => (await read(query)).lines.map((line) => line.text),
    push: (text, offset = undefined, source = "run") => worker.report("pushLogs", { source, text, offset }),
    download: (query = "", token = ADMIN_TOKEN) =>
      fetch(`${fleet.url}/api/logs/download?id=${worker.id}${query}`, {
        headers: { authorization: `Bearer ${token}` },
      }),
  };
}

it("adds no line twice when pushes are resent, overlap or race, even across a restart of the manager", async () => {
  const { fleet, push, texts } = await setUp();
  expect(await push("one\ntwö\n", 0)).toEqual({ state: "running", offset: 9 });
  await push("one\ntwö\n", 0);
  await fleet.restart(() => expect(texts()).rejects.toThrow("fetch failed"));
  await Promise.all([push("twö\nthree\n", 4), push("twö\nthree\n", 4), push("one\n", 0)]);
  await push("five\n", 20);
  expect(await texts()).toEqual(["one", "twö", "three", "[5 bytes were not received]", "five"]);
});

it("follows a source through a container restart, whether its file was kept or not", async () => {
  const { worker, push, texts } = await setUp();
  for (const source of ["kept", "lost"]) {
    await push("starting\n", 0, source);
    await push("working\n", 9, source);
  }
  await worker.report("register", { bootId: "second" });
  await push("working\nagain\n", 9, "kept");
  await push("starting\n", 0, "lost");
  await push("starting\n", 0, "lost");
  await push("again\n", 9, "lost");
  expect(await texts({ source: "kept" })).toEqual(["starting", "working", "again"]);
  expect(await texts({ source: "lost" })).toEqual(["starting", "working", "starting", "again"]);
});

it("stores terminal output as plain text, and shows a line that has not ended", async () => {
  const { worker, read, download } = await setUp();
  const raw = Buffer.from("\x1b[31mred\x1b[0m\r\n10%\r50%\r100%\nn\0ul \xff\n\n1 of 9\r2 of 9\r", "latin1");
  await worker.report("pushLogs", { source: " Setup ", base64: raw.toString("base64"), offset: 0 });
  const { lines, sources } = await read();
  expect(lines.map((line) => line.text)).toEqual(["red", "100%", "nul \ufffd", ""]);
  expect(sources).toEqual([{ name: "setup", lines: 4, dropped: 0, unfinished: "2 of 9" }]);
  expect(await (await download()).text()).toMatch(/\[setup\] 2 of 9\n$/);
});

it("masks secrets, also one that is split between pushes or by a colour code", async () => {
  const { worker, push, texts } = await setUp({ workload: { env: { TUNNEL: "hunter2-hunter2" } } });
  await push("key=hunter2-", 0);
  await push(`hunter2\n${worker.token}\nhunter2\x1b[1m-hunter2\n`, 12);
  expect(await texts()).toEqual(["key=[redacted]", "[redacted]", "[redacted]"]);
});

it("filters, searches, pages and downloads, also after the instance is gone", async () => {
  const { fleet, worker, push, read, texts, download } = await setUp();
  await push("Fetch 100%\nÉCHEC a_b\nfetch done", undefined, "setup");
  for (let n = 1; n <= 20; n++) await push(`job ${n}`);
  await fleet.api.mutate("instances.kill", { id: worker.id });
  await fleet.tick();
  expect(await push("too late")).toEqual({ state: "killed", offset: null });

  expect(await texts({ search: " FETCH " })).toEqual(["Fetch 100%", "fetch done"]);
  expect(await texts({ search: "échec" })).toEqual(["ÉCHEC a_b"]);
  expect(await texts({ search: "%" })).toEqual(["Fetch 100%"]);
  expect(await read({ limit: 2 })).toMatchObject({ lines: [{ n: 22 }, { n: 23, text: "job 20" }], more: true });
  expect(await read({ before: 3 })).toMatchObject({ lines: [{ n: 1 }, { n: 2 }], more: false });
  expect(await texts({ after: 2, limit: 2 })).toEqual(["fetch done", "job 1"]);

  const file = await download("&source=run");
  expect(file.headers.get("content-disposition")).toBe(`attachment; filename="instance-${worker.id}-run.log"`);
  expect((await file.text()).match(/\[run\] job \d+\n/g)).toHaveLength(20);
  expect((await download("", worker.token)).status).toBe(403);
  await expect(read({ id: 999 })).rejects.toMatchObject({ code: "NOT_FOUND" });
});

it("bounds a log by dropping the oldest lines of its largest source", async () => {
  const { push, read, texts, download } = await setUp();
  await push("the setup\n", 0, "setup");
  for (let n = 0; n < 10; n++) await push(`${n} ${"x".repeat(997)}\n`.repeat(1_000));
  const flood = (await read()).sources.find(({ name }) => name === "run");
  expect(flood.dropped).toBeGreaterThan(1_500);
  expect(flood.lines + flood.dropped).toBe(10_000);
  const kept = (await (await download("&source=run")).text()).trimEnd().split("\n");
  expect(kept).toHaveLength(flood.lines);
  expect(flood.lines * 1_000).toBeLessThan(MAX_LOG_BYTES);
  expect(kept.at(-1)).toContain("[run] 9 x");
  expect(await texts({ source: "setup" })).toEqual(["the setup"]);
});

it("names the limit that a push breaks", async () => {
  const { push } = await setUp();
  await expect(push("x".repeat(2 ** 20 + 1))).rejects.toThrow("may hold 1048576 bytes");
  await expect(push("x", 0, "<b>")).rejects.toThrow("source");
  for (let n = 0; n < 32; n++) await push("x", undefined, `source-${n}`);
  await expect(push("x")).rejects.toThrow("32 log sources");
});

it("tails a log only to the sockets that watch it", async () => {
  const { fleet, worker, push } = await setUp();
  const [watcher, leaver, bystander] = [await fleet.dashboard(), await fleet.dashboard(), await fleet.dashboard()];
  await push("before");
  for (const { socket } of [watcher, leaver]) await socket.emitWithAck("logs:watch", { id: worker.id });
  leaver.socket.emit("logs:unwatch", { id: worker.id });
  expect(await leaver.socket.emitWithAck("logs:watch", "all")).toHaveProperty("error");
  await push("first\nsecond");
  await push("third");
  const tailed = () => watcher.received("logs:lines").flatMap(({ lines }) => lines.map((line) => line.text));
  await expect.poll(tailed).toEqual(["first", "second", "third"]);

  await push("line\n".repeat(5_000));
  await expect.poll(() => watcher.received("logs:lines").at(-1).skipped).toBe(true);
  expect([...leaver.received("logs:lines"), ...bystander.received("logs:lines")]).toEqual([]);
});

it("keeps the manager's own log, with secrets masked", async () => {
  const { fleet, read } = await setUp();
  fleet.services.log.warn({ key: fleet.vast.apiKey }, "Something is odd");
  await expect
    .poll(async () => (await read({ id: 0, source: "warn", search: "odd" })).lines)
    .toMatchObject([{ text: 'Something is odd key="[redacted]"' }]);
});

it("answers another worker's report before it has worked through a flood", async () => {
  const { fleet, push } = await setUp();
  const other = await fleet.rent();
  let waiting = 40;
  const flood = Array.from({ length: waiting }, () => push("a line of output\n".repeat(20_000)).then(() => waiting--));
  await Promise.race(flood);
  await other.report("register");
  expect(waiting).toBeGreaterThan(10);
  await Promise.all(flood);
});
