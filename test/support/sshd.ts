import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { freePort } from "./ports";

const SSHD = "/usr/sbin/sshd";
/** CI installs it, so there its absence is a failure. */
export const lacksSshd = !existsSync(SSHD) && !process.env.REQUIRE_SSHD;

/** OpenSSH's server on loopback, with keys of its own in `directory`. `restart` gives it another host key. */
export async function runSshd(directory: string) {
  const port = await freePort();
  let keys = 0;
  function makeKey() {
    const file = join(directory, `key-${keys++}`);
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]);
    return file;
  }
  const keyFile = makeKey();
  const authorizedKeysFile = `${keyFile}.pub`;
  // Run as root, it wants the directory that its service unit would make.
  if (userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true });

  let server;
  let output = "";
  function start() {
    const config = join(directory, "sshd_config");
    const settings = {
      ListenAddress: `127.0.0.1:${port}`,
      HostKey: makeKey(),
      AuthorizedKeysFile: authorizedKeysFile,
      AuthenticationMethods: "publickey",
      PidFile: "none",
      StrictModes: "no",
      // It stands for a whole fleet's servers.
      MaxStartups: 500,
      // Keeps this machine's own shell start-up files out of a login.
      SetEnv: `HOME=${directory}`,
      // Lets in an account that has no password.
      UsePAM: userInfo().uid === 0 ? "yes" : "no",
    };
    const lines = Object.entries(settings).map((setting) => `${setting.join(" ")}\n`);
    writeFileSync(config, lines.join(""));
    output = "";
    server = spawn(SSHD, ["-D", "-e", "-f", config], { stdio: ["ignore", "ignore", "pipe"] });
    return new Promise((resolve, reject) => {
      server.stderr.on("data", (text) => {
        output += text;
        if (output.includes("Server listening")) resolve(null);
      });
      server.on("exit", () => reject(new Error(`sshd ended: ${output}`)));
    });
  }
  async function stop() {
    if (server.kill()) await once(server, "exit");
  }
  await start();
  return {
    port,
    makeKey,
    authorizedKeysFile,
    env: { SSH_KEY_FILE: keyFile, SSH_USER: userInfo().username },
    logins: () => output.match(/Accepted publickey/g)?.length ?? 0,
    stop,
    restart: () => stop().then(start),
  };
}
