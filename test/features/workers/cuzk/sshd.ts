import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { freePort } from "../../../support/ports";
import { tempDirectory } from "../../../support/process";

const SSHD = "/usr/sbin/sshd";
/** CI installs it, so there its absence is a failure. */
export const lacksSshd = !existsSync(SSHD) && !process.env.REQUIRE_SSHD;

/** OpenSSH's server on loopback, with keys of its own. `restart` gives it another host key. */
export async function startSshd() {
  const directory = tempDirectory();
  const port = await freePort();
  let keys = 0;
  function makeKey() {
    const file = join(directory, `key-${keys++}`);
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]);
    return file;
  }
  const keyFile = makeKey();
  // Run as root, it wants the directory that its service unit would make.
  if (userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true });

  let server;
  let output = "";
  async function start() {
    const config = join(directory, "sshd_config");
    const settings = {
      ListenAddress: `127.0.0.1:${port}`,
      HostKey: makeKey(),
      AuthorizedKeysFile: `${keyFile}.pub`,
      AuthenticationMethods: "publickey",
      PidFile: "none",
      StrictModes: "no",
      // Lets in an account that has no password.
      UsePAM: userInfo().uid === 0 ? "yes" : "no",
    };
    writeFileSync(
      config,
      Object.entries(settings)
        .map((setting) => `${setting.join(" ")}\n`)
        .join(""),
    );
    output = "";
    server = spawn(SSHD, ["-D", "-e", "-f", config], { stdio: ["ignore", "ignore", "pipe"] });
    server.stderr.on("data", (text) => (output += text));
    await expect.poll(() => output).toContain("Server listening");
  }
  async function stop() {
    if (server.kill()) await once(server, "exit");
  }
  onTestFinished(stop);
  await start();
  return {
    port,
    makeKey,
    env: { SSH_KEY_FILE: keyFile, SSH_USER: userInfo().username },
    logins: () => output.match(/Accepted publickey/g)?.length ?? 0,
    restart: () => stop().then(start),
  };
}
