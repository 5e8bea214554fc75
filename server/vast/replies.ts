import { z } from "zod";
import { MASK } from "../lib/redact";
import { hashSecret } from "../lib/secrets";
import { storable } from "../lib/text";
import type { Hardware, Network, Offer, VastInstance } from "./types";

const HOURS_PER_MONTH = 720;
const SHORTEST_MASKED_VARIABLE = 12;

// Vast promises no field but `id`, and sends some numbers as strings. An odd value reads as unknown.
type Row = Record<string, unknown>;
const isRow = (value: unknown): value is Row => typeof value === "object" && value !== null;

function number(value: unknown): number | null {
  const parsed = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof parsed === "number" && parsed >= 0 && parsed <= Number.MAX_SAFE_INTEGER ? parsed : null;
}

function integer(value: unknown, max = Number.MAX_SAFE_INTEGER): number | null {
  const parsed = number(value);
  return parsed !== null && Number.isInteger(parsed) && parsed <= max ? parsed : null;
}

function text(value: unknown, maxLength = 256): string | null {
  return (typeof value === "string" && storable(value.trim(), maxLength)) || null;
}

function rounded(value: unknown, decimals: number): number | null {
  const parsed = number(value);
  return parsed === null ? null : Number(parsed.toFixed(decimals));
}

function unixMs(value: unknown): number | null {
  const seconds = number(value);
  return seconds === null || seconds > 1e11 ? null : Math.round(seconds * 1000);
}

function hardwareOf(row: Row): Hardware {
  return {
    gpuRamMb: number(row.gpu_ram),
    cpuName: text(row.cpu_name),
    cpuCores: number(row.cpu_cores_effective),
    cpuRamMb: number(row.cpu_ram),
    cudaVersion: number(row.cuda_max_good),
    driverVersion: text(row.driver_version),
    inetDown: number(row.inet_down),
    inetUp: number(row.inet_up),
    inetDownCost: number(row.inet_down_cost),
    inetUpCost: number(row.inet_up_cost),
    reliability: number(row.reliability2 ?? row.reliability),
  };
}

function machineOf(row: Row) {
  return {
    machineId: integer(row.machine_id),
    hostId: integer(row.host_id),
    gpuName: text(row.gpu_name),
    numGpus: integer(row.num_gpus, 1024),
    location: text(row.geolocation)?.replace(/^,\s*/, "") ?? null,
  };
}

/** Addresses end up in an SSH command that operators paste, so only a plain host name passes. */
function hostName(value: unknown): string | null {
  const host = text(value);
  return host && /^[a-z0-9][a-z0-9.:-]*$/i.test(host) ? host : null;
}

function networkOf(row: Row): Network {
  const ip = hostName(row.public_ipaddr);
  const ports: Record<string, number> = {};
  for (const [inside, bindings] of Object.entries(isRow(row.ports) ? row.ports : {})) {
    const outside = Array.isArray(bindings) && isRow(bindings[0]) ? integer(bindings[0].HostPort, 65535) : null;
    if (outside && /^\d+\/\w+$/.test(inside)) ports[inside] = outside;
  }
  const direct = ports["22/tcp"];
  const proxy = hostName(row.ssh_host);
  const proxyPort = integer(row.ssh_port, 65535);
  const jupyterOffset = text(row.image_runtype)?.includes("jupyter") ? 1 : 0;
  const sshProxy = proxy && proxyPort ? { host: proxy, port: proxyPort + jupyterOffset } : null;
  return { ip, ports, ssh: ip && direct ? { host: ip, port: direct } : sshProxy, sshProxy };
}

function environmentOf({ extra_env: given }: Row): Map<unknown, unknown> {
  if (Array.isArray(given)) return new Map(given.filter(Array.isArray).map(([name, value]) => [name, value]));
  return new Map(isRow(given) ? Object.entries(given) : []);
}

/** A rental's variables may be ones that no workload holds: it was adopted, or its workload has changed since. */
function maskVariables(message: string, environment: Map<unknown, unknown>): string {
  return [...environment.values()]
    .filter((value): value is string => typeof value === "string" && value.length >= SHORTEST_MASKED_VARIABLE)
    .reduce((masked, value) => masked.replaceAll(value, MASK), message);
}

function storageDph(row: Row, diskGb: number | null): number | null {
  const perGbMonth = number(row.storage_cost);
  const computed = perGbMonth !== null && diskGb !== null ? (perGbMonth * diskGb) / HOURS_PER_MONTH : null;
  return number(row.storage_total_cost) ?? computed;
}

/** Null for a row without an id. */
export function parseInstance(row: unknown, redact: (text: string) => string): VastInstance | null {
  const id = isRow(row) ? integer(row.id) : null;
  if (!isRow(row) || id === null) return null;
  const environment = environmentOf(row);
  const token = environment.get("VAST_MANAGER_TOKEN");
  const diskGb = number(row.disk_space);
  return {
    id,
    ...machineOf(row),
    label: text(row.label, 1024),
    status: text(row.actual_status, 64),
    intendedStatus: text(row.intended_status, 64),
    hasGpus: row.cur_state === "running",
    message: typeof row.status_msg === "string" ? text(maskVariables(redact(row.status_msg), environment), 1000) : null,
    startedAt: unixMs(row.start_date),
    endsAt: unixMs(row.end_date),
    image: text(row.image_uuid, 1024),
    diskGb,
    isBid: row.is_bid === true,
    dphTotal: number(row.dph_total),
    dphStorage: storageDph(row, diskGb),
    gpuUtil: rounded(row.gpu_util, 0),
    gpuTemp: rounded(row.gpu_temp, 0),
    memUsedGb: rounded(row.mem_usage, 1),
    diskUsedGb: rounded(row.disk_usage, 1),
    hardware: hardwareOf(row),
    network: networkOf(row),
    tokenHash: typeof token === "string" ? hashSecret(token) : null,
    managerUrl: text(environment.get("VAST_MANAGER_URL"), 512)?.replace(/\/+$/, "") ?? null,
  };
}

/** Null for an offer that lacks what a rental decision needs: its id, machine and prices. */
export function parseOffer(row: Row, diskGb: number): Offer | null {
  const { machineId, gpuName, numGpus, ...place } = machineOf(row);
  const id = integer(row.id);
  const dphTotal = number(row.dph_total);
  const dphStorage = storageDph(row, diskGb);
  if (id === null || machineId === null || dphTotal === null || dphStorage === null) return null;
  return {
    id,
    machineId,
    gpuName: gpuName ?? "Unknown GPU",
    numGpus: numGpus ?? 1,
    ...place,
    ...hardwareOf(row),
    verified: text(row.verification) === null ? null : row.verification === "verified",
    cpuCoresTotal: number(row.cpu_cores),
    pcieGen: number(row.pci_gen),
    pcieBandwidth: number(row.pcie_bw),
    maxDiskGb: number(row.disk_space),
    dlperf: number(row.dlperf),
    dphTotal,
    dphStorage,
    minBid: number(row.min_bid),
    endsAt: unixMs(row.end_date),
  };
}

export const money = z.union([z.number(), z.string().trim().min(1)]).pipe(z.coerce.number<number | string>());

export const listReply = z.object({
  instances: z.array(z.unknown()),
  next_token: z.string().nullish(),
});
export const showReply = z.object({ instances: z.looseObject({}).nullable() });
export const searchReply = z.object({ offers: z.array(z.unknown()).transform((rows) => rows.filter(isRow)) });
export const createReply = z.object({
  new_contract: z.coerce.number().int().positive(),
  success: z.unknown().optional(),
});
export const acceptedReply = z.object({ success: z.literal(true) });
export const userReply = z.object({
  id: z.coerce.number().int().positive().nullable().catch(null),
  credit: money,
  balance: money.catch(0),
});
