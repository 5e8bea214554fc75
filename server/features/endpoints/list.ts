import { and, eq } from "drizzle-orm";
import { ENDPOINT_COLUMNS, endpointsOf } from "../../core/fleet/endpoints";
import { listRevisions } from "../../core/workloads/revisions";
import { getWorkload } from "../../core/workloads/workloads";
import { MINUTE, msBetween } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import type { Db, Store } from "../../store";
import { scanInstances } from "../../store/instances";
import { instances, type Workload, workloads } from "../../store/schema";

const NOTE_POLL_EVERY_MS = MINUTE;
const DESCRIBING = ["id", "revision", "machineId", "gpuName"] as const;

/** `asked` is `8000/tcp`, or `8000` for either protocol. */
async function choosePort(db: Db, { name, ports }: Workload, asked: string | undefined): Promise<string> {
  const opens = `${name} opens ${ports.join(", ") || "no port"}`;
  if (asked === undefined) {
    if (ports[0] && ports.length === 1) return ports[0];
    throw new Refusal("BAD_REQUEST", `port is needed: ${opens}`);
  }
  const among = (known: string[]) => [asked, `${asked}/tcp`, `${asked}/udp`].find((port) => known.includes(port));
  // A poller keeps its last list when it is refused, so a port that has been closed must still get its answer.
  const port = among(ports) ?? among((await listRevisions(db, name)).flatMap(({ spec }) => spec.ports));
  if (!port) throw new Refusal("BAD_REQUEST", `Port ${asked} is not among the workload's ports: ${opens}`);
  return port;
}

async function notePoll({ db, clock }: Store, { name, polledAt }: Workload): Promise<void> {
  const now = clock.now();
  if (polledAt && msBetween(polledAt, now) < NOTE_POLL_EVERY_MS) return;
  await db.update(workloads).set({ polledAt: now }).where(eq(workloads.name, name));
}

/** Where a workload's ready workers take requests for a container port. */
export async function listEndpoints(store: Store, name: string, askedPort: string | undefined) {
  const { db } = store;
  const workload = await getWorkload(db, name);
  const port = await choosePort(db, workload, askedPort);
  // First, so that a worker that this list names is not drained without a wait.
  await notePoll(store, workload);
  const running = and(eq(instances.workload, workload.name), eq(instances.state, "running"));
  const rows = await scanInstances(db, [...ENDPOINT_COLUMNS, ...DESCRIBING], running);
  const endpoints = rows.flatMap((row) => {
    const { id: instanceId, revision, machineId, gpuName } = row;
    const { host, ports } = endpointsOf(row).endpoints ?? {};
    const outside = ports?.[port];
    return host && outside ? [{ instanceId, host, port: outside, revision, machineId, gpuName }] : [];
  });
  return { workload: workload.name, port, endpoints };
}
export type EndpointList = Awaited<ReturnType<typeof listEndpoints>>;
