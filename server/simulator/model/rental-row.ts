import { priceBreakdown, type Row } from "./offer";
import { noise, round } from "./random";
import type { Activity, Rental } from "./rental";

/** Typical use: `gpu` and `cpu` in percent, `memory` and `vram` as shares. */
const LOAD: Record<Activity, { gpu: number; cpu: number; memory: number; vram: number }> = {
  idle: { gpu: 0, cpu: 1, memory: 0.01, vram: 0 },
  fetch: { gpu: 0, cpu: 9, memory: 0.04, vram: 0 },
  benchmark: { gpu: 92, cpu: 85, memory: 0.78, vram: 0.6 },
  start: { gpu: 6, cpu: 25, memory: 0.3, vram: 0.1 },
  work: { gpu: 88, cpu: 78, memory: 0.72, vram: 0.58 },
};
const SAMPLE_MS = 5000;

/** A rental as Vast's list and show-one give it. A stored field wins over a computed one, so any can be patched. */
export function rentalRow(rental: Rental, now: number): Row {
  const { row, storageDph } = rental;
  const total = row.dph_base + storageDph;
  return {
    duration: row.end_date === null ? null : row.end_date - now / 1000,
    uptime_mins: null,
    storage_total_cost: storageDph,
    dph_total: total,
    dlperf_per_dphtotal: row.dlperf / total,
    search: priceBreakdown(row.dph_base, storageDph),
    instance: priceBreakdown(rental.billing.gpu, rental.billing.disk),

    ...(row.image_runtype === "args"
      ? { ssh_idx: null, ssh_host: null, ssh_port: null }
      : { ssh_idx: "5", ssh_host: "ssh5.vast.example", ssh_port: 10_000 + (rental.id % 20_000) * 2 }),
    jupyter_token: `jupyter-${rental.id}`,
    template_id: null,
    template_hash_id: null,
    volume_info: [],
    disk_util: -1,
    ...(rental.status === "running" ? { ...telemetry(rental, now), ...mappedPorts(rental) } : NOT_RUNNING),
    ...row,
    actual_status: rental.status,
  };
}

const NOT_RUNNING = {
  gpu_util: null,
  gpu_temp: null,
  vmem_usage: null,
  cpu_util: 0,
  mem_usage: null,
  mem_limit: null,
  disk_usage: -1,
  inet_up_billed: null,
  inet_down_billed: null,
  direct_port_start: -1,
  direct_port_end: -1,
};

function telemetry({ id, row, activity, trafficGb }: Rental, now: number) {
  const load = LOAD[activity];
  const wobble = (channel: number, spread: number) =>
    1 + spread * (2 * noise(id * 8 + channel, Math.floor(now / SAMPLE_MS)) - 1);
  const gpuUtil = Math.min(100, load.gpu * wobble(0, 0.13));
  const cooling = 0.3 + 0.15 * noise(row.machine_id, 0);
  const memoryGb = row.cpu_ram / 1000;
  return {
    gpu_util: Math.round(gpuUtil),
    gpu_temp: round((33 + cooling * (load.gpu * 0.7 + gpuUtil * 0.3)) * wobble(1, 0.02), 1),
    vmem_usage: round((row.gpu_ram / 1024) * load.vram * wobble(2, 0.1), 2),
    cpu_util: round(load.cpu * wobble(3, 0.15), 1),
    mem_usage: round(Math.min(memoryGb, 280) * load.memory * wobble(4, 0.08), 1),
    mem_limit: memoryGb,
    inet_up_billed: trafficGb.up * 1e6,
    inet_down_billed: trafficGb.down * 1e6,
    disk_usage: round(Math.min(row.disk_space, trafficGb.down), 1),
  };
}

function mappedPorts({ id, row, env, boots }: Rental) {
  const asked = Object.keys(env).flatMap((key) => /^-p \d+:(\d+(?:\/\w+)?)$/.exec(key)?.[1] ?? []);
  const inside = [...(String(row.image_runtype).includes("ssh_direc") ? ["22"] : []), ...asked];
  const first = 40_000 + Math.floor(noise(id, boots) * 20_000);
  const ports = inside.map((port, index) => [
    port.includes("/") ? port : `${port}/tcp`,
    ["0.0.0.0", "::"].map((HostIp) => ({ HostIp, HostPort: String(first + index) })),
  ]);
  return {
    ports: Object.fromEntries(ports),
    direct_port_start: inside.length ? first : -1,
    direct_port_end: inside.length ? first + inside.length - 1 : -1,
  };
}
