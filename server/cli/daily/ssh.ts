import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { OWN_SSH_KEY_FILE } from "../../lib/config";
import { messageOf } from "../../lib/errors";
import { CommandFailure, EXIT } from "../remote/failures";
import type { FoundManager } from "../remote/find-manager";
import { type OutputOptions, print } from "../terminal/output";
import { note } from "../terminal/progress";
import { shellCommand } from "./arguments";
import { readText } from "./read-text";

interface SshOptions extends OutputOptions {
  identity?: string;
  attachKey?: boolean;
  proxy?: boolean;
  forward?: string[];
}

const USUAL_KEYS = ["id_ed25519", "id_ecdsa", "id_rsa"];

function managersKey({ local }: FoundManager): string | undefined {
  const files = local ? [process.env.SSH_KEY_FILE?.trim() ?? "", join(local.dataDir, OWN_SSH_KEY_FILE)] : [];
  return files.find((file) => existsSync(file));
}

async function attachKey({ client }: FoundManager, id: number, identity: string | undefined): Promise<void> {
  const files = (identity ? [identity] : USUAL_KEYS.map((name) => join(homedir(), ".ssh", name))).map(
    (key) => `${key}.pub`,
  );
  const file = files.find((each) => existsSync(each));
  if (!file) throw new CommandFailure(`There is no ${files[0]}. Make a key with ssh-keygen, or name one with -i.`);
  const publicKey = await readText(file, 1);
  if (publicKey.includes("PRIVATE KEY")) throw new CommandFailure(`${file} is a private key, so it was not sent`);
  await client.instances.attachSshKey.mutate({ id, publicKey });
  note(`Instance ${id} now takes ${file}. Vast can need some seconds to pass it on.`);
}

export async function ssh(manager: FoundManager, id: number, words: string[], options: SshOptions): Promise<void> {
  const { state, vastId, network } = await manager.client.instances.get.query({ id });
  if (state === "killed" || state === "stopped") throw new CommandFailure(`Instance ${id} is ${state}`);
  const address = options.proxy ? network?.sshProxy : network?.ssh;
  if (!address) throw new CommandFailure(`Instance ${id} has no SSH address yet, or its workload's launch is not ssh`);
  const { host, port } = address;
  // ssh hands the host's name to a ProxyCommand's shell, and an option could name any command.
  if (!/^[a-z0-9][a-z0-9.:-]*$/i.test(host) || !Number.isInteger(port)) {
    throw new CommandFailure(`Instance ${id} states an SSH address that is not a host and a port`);
  }
  const own = options.identity?.replace(/\.pub$/, "");
  if (options.attachKey) await attachKey(manager, id, own);

  const user = process.env.SSH_USER?.trim() || "root";
  const identity = own ?? managersKey(manager);
  const args = [
    ...["-p", String(port), ...(identity ? ["-i", identity] : [])],
    // Vast gives one address to one rental after another, so a host key is remembered by the rental.
    ...["-o", `HostKeyAlias=vast-${Number(vastId)}`, "-o", "StrictHostKeyChecking=accept-new"],
    ...(options.forward ?? []).flatMap((ports) => ["-L", /^\d+$/.test(ports) ? `${ports}:localhost:${ports}` : ports]),
    ...["--", `${user}@${host}`, ...(words.length > 0 ? [shellCommand(words)] : [])],
  ];
  if (options.json) return print(options, { id, host, port, user, identity: identity ?? null, args }, []);

  const { status, error } = spawnSync("ssh", args, { stdio: "inherit" });
  if (error) throw new CommandFailure(`ssh cannot be run (${messageOf(error)}). Install OpenSSH's client.`);
  if (status === EXIT.notRun && !options.attachKey) note("If the key was refused, --attach-key lets yours in.");
  process.exitCode = status ?? EXIT.notRun;
}
