import { latest, MINUTE, msBetween } from "../../lib/clock";
import type { Instance, Workload } from "../../store/schema";
import { isDown } from "../../vast/types";
import { FAULT_COLUMNS, isReady } from "./faults";

const ADDRESS_COLUMNS = ["publicAddress", "bootedAt", "orderSentAt"] as const;
export const ENDPOINT_COLUMNS = [
  ...FAULT_COLUMNS,
  ...ADDRESS_COLUMNS,
  "command",
  "network",
  "vastStatus",
  "warningCode",
] as const;
type Row = Pick<Instance, (typeof ENDPOINT_COLUMNS)[number]>;

/** Longer than a poller's usual interval, and than a restart of the manager. */
const POLLED_LATELY_MS = 10 * MINUTE;

/** Whether some program may be sending requests to what this workload's list held. */
export const isPolled = ({ polledAt }: Pick<Workload, "polledAt">, now: Date) =>
  polledAt !== null && msBetween(polledAt, now) < POLLED_LATELY_MS;

export const lastStart = ({ bootedAt, orderSentAt }: Pick<Row, "bootedAt" | "orderSentAt">) =>
  latest(bootedAt, orderSentAt);

/** Ports change with each start, and an old one may lead to another tenant of the host. */
export function knowsAddress(row: Pick<Row, (typeof ADDRESS_COLUMNS)[number]>) {
  return row.publicAddress !== null && row.publicAddress.askedAt > lastStart(row).getTime();
}

export type Unlisted = "not_ready" | "restarting" | "address_unread" | "no_address";

/** Where a worker takes requests now: `ports` maps a container port, such as `8000/tcp`, to the one on `host`. */
export function endpointsOf(row: Row): {
  endpoints: { host: string; ports: Record<string, number> } | null;
  unlisted: Unlisted | null;
} {
  const none = (unlisted: Unlisted) => ({ endpoints: null, unlisted });
  if (!isReady(row)) return none("not_ready");
  if (row.command) return none("restarting");
  if (!knowsAddress(row)) return none("address_unread");
  const [host, ports = {}] = [row.publicAddress?.host, row.network?.ports];
  // A rental that Vast no longer has can stay `running` for as long as kills are held.
  const isGone = isDown(row.vastStatus) || row.warningCode === "disappeared";
  if (!host || Object.keys(ports).length === 0 || isGone) return none("no_address");
  return { endpoints: { host, ports }, unlisted: null };
}

export const hasEndpoints = (row: Row) => endpointsOf(row).endpoints !== null;
