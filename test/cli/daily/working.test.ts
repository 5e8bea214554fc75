import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { duration, shellCommand } from "../../../server/cli/daily/arguments";
import { readTaskFile } from "../../../server/cli/daily/task-file";
import { EXIT } from "../../../server/cli/remote/failures";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { tempDirectory } from "../../support/process";
import { commandsFor, printed } from "../remote/support";

async function withWorker() {
  const fleet = await startFleet({ workload: { commands: { setup: "true" } } });
  const worker = await fleet.rent();
  await worker.report("register", { bootId: "first", script: 4 });
  for (const name of ["paramsDone", "running"]) await worker.report(name);
  return { fleet, worker };
}

function fileWith(name, content) {
  const file = join(tempDirectory(), name);
  writeFileSync(file, content);
  return file;
}

test("logs -f and ls --watch outlast a restart, and neither lose nor repeat a line", async () => {
  const { fleet, worker } = await withWorker();
  const { run, spawn } = commandsFor(fleet);
  const push = (text, offset = 0) => worker.report("pushLogs", { source: "run", text, offset });
  const numbered = Array.from({ length: 6_000 }, (_, index) => `line ${index}\n`).join("");
  await push(numbered);
  const [following, watching, unread] = [spawn("logs", "-f", 1), spawn("ls", "--watch"), spawn("logs", "-f", 1)];
  unread.child.stdout.destroy();
  expect(await unread.exited).toMatchObject({ code: 0, stderr: "" });
  await printed(following, "stdout", "line 5999\n");
  await printed(watching, "stdout", "1 instance");

  await fleet.restart(() => Promise.all([following, watching].map((each) => printed(each, "stderr", "Trying again"))));
  await push("a\ttab\nno newline", numbered.length);
  expect((await run("logs", "#1", "-n", 1)).stdout).toBe("a\ttab\nno newline\n");
  await fleet.api.mutate("instances.stop", { id: 1 });
  await fleet.api.mutate("instances.kill", { id: 1 });
  await expect.poll(() => fleet.pass(20).then(() => fleet.instance(1))).toMatchObject({ teardown: "confirmed" });

  const { code, stdout } = await following.exited;
  expect(code).toBe(0);
  expect(stdout.startsWith(`${numbered}a\ttab\n`)).toBe(true);
  await printed(watching, "stdout", "teardown confirmed");
  expect(watching.output.stdout.match(/\w+ → \w+/g)).toEqual(["running → stopped", "stopped → killed"]);
});

test("exec exits with the command's status, and ssh gives the system's ssh only an address", async () => {
  const { fleet, worker } = await withWorker();
  await fleet.tick();
  const home = tempDirectory();
  const key = `ssh-ed25519 ${"A".repeat(68)}`;
  mkdirSync(join(home, ".ssh"));
  writeFileSync(join(home, ".ssh", "id_ed25519.pub"), `${key} someone@laptop\n`);
  writeFileSync(join(home, "ssh"), '#!/bin/sh\nprintf "%s\\n" "$@"\nexit 9\n', { mode: 0o755 });
  const { run, spawn } = commandsFor(fleet, { HOME: home, PATH: home });

  const executing = spawn("exec", 1, "--", "grep", "-c", "two words", "file");
  const nextOrder = async () => (await worker.report("heartbeat", { bootId: "first", script: 4 })).commands?.[0];
  await expect.poll(nextOrder).toMatchObject({ base64: btoa("grep -c 'two words' file") });
  await worker.report("execDone", { id: (await nextOrder()).id, exitCode: 7, base64: btoa("0\n") });
  expect(await executing.exited).toMatchObject({ code: 7, stdout: "0\n", stderr: "" });

  const [shell, absent] = await Promise.all([run("ssh", 1, "--attach-key", "--", "uptime"), run("exec", 99, "true")]);
  const { host, port } = (await fleet.instance(1)).ssh;
  expect(shell.code).toBe(9);
  expect(shell.stdout).toMatch(new RegExp(`^-p\n${port}\n.*\n--\nroot@${host}\nuptime\n$`, "s"));
  expect(fleet.vast.rental(worker.vastId).sshKeys).toContain(key);
  expect(absent.code).toBe(EXIT.notRun);
  const privateKey = "-----BEGIN OPENSSH PRIVATE KEY-----";
  await expect(fleet.api.mutate("instances.attachSshKey", { id: 1, publicKey: privateKey })).rejects.toThrow(".pub");
});

test("tasks are submitted, awaited, read, retried and cancelled", async () => {
  const { fleet, worker } = await withWorker();
  const { run, json, spawn } = commandsFor(fleet);
  const sync = (held) => worker.report("syncTasks", { bootId: "first", held });
  const file = fileWith("tasks.txt", "\ufeff# Two frames\r\nrender 1\r\n\r\nrender \\\r\n  2\r\n");

  const waiting = spawn("tasks", "submit", "-w", WORKLOAD, "-f", file, "-e", "A=b=c", "--attempts", 1, "--wait");
  await printed(waiting, "stderr", "Batch 1: 2 queued");
  await sync([]);
  await sync([{ id: 1, attempt: 1, ended: { exitCode: 0, seconds: 1 } }]);
  await sync([{ id: 2, attempt: 1, offset: 0, base64: btoa("no such frame\n"), ended: { exitCode: 3, seconds: 1 } }]);
  expect(await waiting.exited).toMatchObject({
    code: EXIT.failed,
    stdout: expect.stringContaining("1 succeeded, 1 failed"),
  });

  await fleet.api.mutate("scaler.configure", { workload: WORKLOAD, mode: "auto" });
  const [failed, log, ...unasked] = await Promise.all([
    json("tasks", "--state", "Failed"),
    run("tasks", "--url", fleet.url, "logs", "-f", 2),
    run("tasks", "submit", "-w", WORKLOAD, "--", "render", 3),
    run("tasks", "cancel", "--batch", 1),
  ]);
  expect(failed.tasks).toMatchObject([{ id: 2, command: "render \\\n  2", env: { A: "b=c" }, exitCode: 3 }]);
  expect(log).toMatchObject({ code: 0, stdout: expect.stringContaining("no such frame\n") });
  expect(unasked.map(({ code }) => code)).toEqual([EXIT.notConfirmed, EXIT.notConfirmed]);

  expect(await json("tasks", "retry", "--batch", 1, "--yes")).toEqual({ count: 1 });
  expect((await run("tasks", "wait", 1, "--timeout", "0.01s")).code).toBe(EXIT.timedOut);
  expect(await json("tasks", "cancel", 2, "--yes")).toEqual({ count: 1 });
});

test("arguments and files of tasks are read as people write them", async () => {
  expect(["90", " 10 Min", "1.5h"].map(duration)).toEqual([90_000, 600_000, 5_400_000]);
  expect(() => duration("10ms")).toThrow("such as 90s");
  expect(shellCommand(["ls | wc"])).toBe("ls | wc");
  expect(() => shellCommand(["echo a", "echo b"])).toThrow("word by word");

  const tasks = [{ command: "a" }, { command: "b", env: { N: 1 } }];
  expect(await readTaskFile(fileWith("t.json", JSON.stringify(["a", tasks[1]])))).toEqual(tasks);
  expect(await readTaskFile(fileWith("t", tasks.map((task) => JSON.stringify(task)).join("\r\n")))).toEqual(tasks);
  expect(await readTaskFile(fileWith("t", '[ -f "x" ] || a'))).toEqual([{ command: '[ -f "x" ] || a' }]);
  await expect(readTaskFile(fileWith("t", Buffer.from("a\nb", "utf16le")))).rejects.toThrow("Save the file as UTF-8");
});
