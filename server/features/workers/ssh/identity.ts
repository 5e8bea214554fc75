import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import ssh2 from "ssh2";
import type { Uses } from "../../../core/fleet/services";
import { MINUTE } from "../../../lib/clock";
import { OWN_SSH_KEY_FILE } from "../../../lib/config";
import { messageOf, SetupError } from "../../../lib/errors";
import { defineRecord } from "../../../store";
import type { VastClient } from "../../../vast/client";

export interface Identity {
  privateKey: string;
  /** Has Vast give a rental the public key, at most once a minute. Returns why it would not, or "". */
  attach(vast: VastClient, vastId: number): Promise<string>;
}

/** Null unless it is a private key with no passphrase. */
function identityOf(privateKey: string): Identity | null {
  const parsed = ssh2.utils.parseKey(privateKey);
  if (parsed instanceof Error || !parsed?.isPrivateKey()) return null;
  const publicKey = `${parsed.type} ${parsed.getPublicSSH().toString("base64")} vast-manager`;
  const outcomes = new LRUCache<number, string>({ max: 10_000, ttl: MINUTE });
  return {
    privateKey,
    async attach(vast, vastId) {
      const known = outcomes.get(vastId);
      if (known !== undefined) return known;
      const problem = await vast.attachSshKey(vastId, publicKey).then(() => "", messageOf);
      outcomes.set(vastId, problem);
      return problem;
    },
  };
}

export async function readIdentity(file: string): Promise<Identity> {
  const key = await readFile(file, "utf8").catch((error) => {
    throw new SetupError(`SSH_KEY_FILE cannot be read: ${messageOf(error)}`);
  });
  const identity = identityOf(key);
  if (!identity) throw new SetupError(`SSH_KEY_FILE must be a private key with no passphrase, and ${file} is not`);
  return identity;
}

export function newIdentity(): Identity {
  // ssh2 writes one key in 256 wrongly: it drops a leading zero byte.
  return identityOf(ssh2.utils.generateKeyPairSync("ed25519").private) ?? newIdentity();
}

const ownKey = defineRecord<{ privateKey: string }>("sshKey");

/** Made on first use. It is in the database for replicas and backups, and in a file for `vast-manager ssh`. */
export async function ownIdentity({ db, config, log }: Uses<"config" | "log">): Promise<Identity> {
  const { privateKey } = await ownKey.readOrCreate(db, { privateKey: newIdentity().privateKey });
  const identity = identityOf(privateKey);
  if (!identity) throw new Error("The stored SSH key cannot be read");
  await mkdir(config.dataDir, { recursive: true })
    .then(() => writeFile(join(config.dataDir, OWN_SSH_KEY_FILE), privateKey, { mode: 0o600 }))
    .catch((err) => log.warn({ err }, "The SSH key cannot be copied to DATA_DIR. The links work without that"));
  return identity;
}
