import { setTimeout as delay } from "node:timers/promises";
import { and, eq, gt, inArray, isNotNull } from "drizzle-orm";
import type { Uses } from "../../../core/fleet/services";
import type { Feature } from "../../../core/monitor/jobs";
import { SECOND } from "../../../lib/clock";
import { messageOf } from "../../../lib/errors";
import { storable } from "../../../lib/text";
import { findInstances } from "../../../store/instances";
import { type Instance, instances } from "../../../store/schema";
import { HostKeyChanged } from "../ssh/connect";
import { connectPinned } from "../ssh/host-keys";
import { type Identity, readIdentity } from "../ssh/identity";
import { readStatus } from "./read-status";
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

/** Reads the status over one connection, until that fails or `services.signal` aborts. */
async function follow(
  services: Uses<"config" | "redact" | "signal" | "vast">,
  { id, vastId, network }: Instance,
  identity: Identity,
): Promise<void> {
  const { db, config, signal, redact, vast } = services;
  const hangUp = new AbortController();
  try {
    if (!network?.ssh) throw new Error("Vast lists no SSH address for this instance");
    const target = { ...network.ssh, username: config.sshUser, privateKey: identity.privateKey };
    const link = await connectPinned(db, id, target, AbortSignal.any([signal, hangUp.signal])).catch(async (error) => {
      // Vast's proxy can make a refused key look like any other failure.
      const mayLackKey = vastId !== null && !signal.aborted && !(error instanceof HostKeyChanged);
      const problem = mayLackKey && (await identity.attach(vast, vastId));
      throw problem ? new Error(`${messageOf(error)}. Our key could not be attached: ${problem}`) : error;
    });
    for (;;) {
      const saved = await saveStatus(services, id, "ssh", await readStatus(link, config.cuzkStatusPort));
      if (!saved) throw new Error(`What answers on port ${config.cuzkStatusPort} is not a CuZK daemon`);
      await delay(READ_EVERY_MS, null, { signal });
    }
  } catch (error) {
    hangUp.abort();
    if (signal.aborted) return;
    const hostKeyChanged = error instanceof HostKeyChanged;
    await saveReport(db, id, { error: storable(redact(messageOf(error)), 300), hostKeyChanged });
    await delay(RETRY_AFTER_MS, null, { signal }).catch(() => {});
  }
}

/** The leader keeps one connection to each watched instance, however many watch it. */
export const cuzkOverSsh: Feature = async ({ config }) => {
  // The simulator's addresses are made up.
  if (!config.sshKeyFile || config.demo) return {};
  const identity = await readIdentity(config.sshKeyFile);
  const followed = new Map<number, { ending: AbortController; done: Promise<unknown> }>();

  async function run(services: Uses<"log" | "until">) {
    const watched = await findInstances(services.db, and(needsSsh, gt(instances.watchedUntil, services.clock.now())));
    for (const [id, { ending }] of followed) if (!watched.some((instance) => instance.id === id)) ending.abort();
    for (const instance of watched) {
      if (followed.has(instance.id) || followed.size >= MOST_CONNECTIONS) continue;
      const ending = new AbortController();
      const done = follow(services.until(ending.signal), instance, identity)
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
