import { readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { and, eq, gt, inArray, isNotNull } from "drizzle-orm";
import ssh2 from "ssh2";
import { SECOND } from "../clock";
import { type Instance, instances } from "../db/schema";
import { messageOf, SetupError } from "../errors";
import type { Feature } from "../feature";
import { findInstances } from "../fleet/instances";
import type { Services } from "../services";
import { storable } from "../text";
import { requirePinnedKey } from "./host-keys";
import { connectSsh } from "./ssh-link";
import { saveReport, saveStatus } from "./statuses";

const READ_EVERY_MS = 1.5 * SECOND;
const RETRY_AFTER_MS = 5 * SECOND;
const MOST_CONNECTIONS = 32;

/** A worker that uses its token sends its status in heartbeats. Before the benchmark there is no daemon to ask. */
const needsSsh = and(
  eq(instances.tokenUsed, false),
  isNotNull(instances.workload),
  inArray(instances.state, ["params_done", "bench_done", "running", "draining"]),
);

async function readKey(file: string): Promise<Buffer> {
  const key = await readFile(file).catch((error) => {
    throw new SetupError(`SSH_KEY_FILE cannot be read: ${messageOf(error)}`);
  });
  const parsed = ssh2.utils.parseKey(key);
  if (parsed instanceof Error || !parsed?.isPrivateKey()) {
    throw new SetupError(`SSH_KEY_FILE must be a private key with no passphrase, and ${file} is not`);
  }
  return key;
}

/** Reads the status over one connection, until that fails or `services.signal` aborts. */
async function follow(services: Services, { id, network }: Instance, privateKey: Buffer): Promise<void> {
  const { db, config, signal, redact } = services;
  const hangUp = new AbortController();
  try {
    if (!network?.ssh) throw new Error("Vast lists no SSH address for this instance");
    const checkHostKey = (key: Buffer) => requirePinnedKey(db, id, key);
    const target = { ...network.ssh, username: config.sshUser, privateKey, checkHostKey };
    const link = await connectSsh(target, AbortSignal.any([signal, hangUp.signal]));
    for (;;) {
      const saved = await saveStatus(services, id, "ssh", await link.readStatus(config.cuzkStatusPort));
      if (!saved) throw new Error(`What answers on port ${config.cuzkStatusPort} is not a CuZK daemon`);
      await delay(READ_EVERY_MS, null, { signal });
    }
  } catch (error) {
    hangUp.abort();
    if (signal.aborted) return;
    await saveReport(db, id, { error: storable(redact(messageOf(error)), 300) });
    await delay(RETRY_AFTER_MS, null, { signal }).catch(() => {});
  }
}

/** The leader keeps one connection to each watched instance, however many watch it. */
export const cuzkOverSsh: Feature = async ({ config }) => {
  // The simulator's addresses are made up.
  if (!config.sshKeyFile || config.demo) return {};
  const privateKey = await readKey(config.sshKeyFile);
  const followed = new Map<number, { ending: AbortController; done: Promise<unknown> }>();

  async function run(services: Services) {
    const watched = await findInstances(services.db, and(needsSsh, gt(instances.watchedUntil, services.clock.now())));
    for (const [id, { ending }] of followed) if (!watched.some((instance) => instance.id === id)) ending.abort();
    for (const instance of watched) {
      if (followed.has(instance.id) || followed.size >= MOST_CONNECTIONS) continue;
      const ending = new AbortController();
      const done = follow(services.until(ending.signal), instance, privateKey)
        .catch((err) => services.log.warn({ err, instanceId: instance.id }, "A CuZK status could not be saved"))
        .finally(() => followed.delete(instance.id));
      followed.set(instance.id, { ending, done });
    }
  }

  return {
    jobs: [{ name: "cuzk over ssh", everyMs: SECOND, run }],
    stop: async () => void (await Promise.all([...followed.values()].map(({ done }) => done))),
  };
};
