/** The fields that Vast's offer search accepts. */
export const FILTER_FIELDS: readonly string[] = `
  ask_contract_id bw_nvlink cluster_id compute_cap cpu_arch cpu_cores cpu_cores_effective cpu_ghz cpu_ram
  cuda_max_good datacenter direct_port_count disk_bw disk_space dlperf dlperf_per_dphtotal dph_total driver_version
  duration external flops_per_dphtotal geolocation gpu_arch gpu_display_active gpu_frac gpu_max_power gpu_max_temp
  gpu_mem_bw gpu_name gpu_ram gpu_total_ram has_avx host_id id inet_down inet_down_cost inet_up inet_up_cost machine_id
  min_bid mobo_name num_gpus pci_gen pcie_bw reliability reliability2 rentable rented static_ip storage_cost
  total_flops ubuntu_version verification verified vms_enabled`
  .trim()
  .split(/\s+/);

export const FIELD_ALIASES: ReadonlyMap<string, string> = new Map([
  ["dph", "dph_total"],
  ["cuda_vers", "cuda_max_good"],
  ["dlperf_usd", "dlperf_per_dphtotal"],
  ["flops_usd", "flops_per_dphtotal"],
  ["display_active", "gpu_display_active"],
]);

/** Fields typed in one unit and sent in another. Vast's CLI takes a GB as 1000 MB. */
export const SCALED_FIELDS: ReadonlyMap<string, { factor: number; unit: string }> = new Map([
  ["cpu_ram", { factor: 1000, unit: "GB" }],
  ["gpu_ram", { factor: 1000, unit: "GB" }],
  ["gpu_total_ram", { factor: 1000, unit: "GB" }],
  ["duration", { factor: 86_400, unit: "days" }],
]);

/** Search switches that offer rows do not carry, so a row can never be checked against them. */
export const SWITCH_FIELDS: readonly string[] = ["verified", "datacenter", "external"];

export const BOOLEAN_FIELDS: readonly string[] = [
  ...SWITCH_FIELDS,
  "gpu_display_active",
  "has_avx",
  "rentable",
  "rented",
  "static_ip",
  "vms_enabled",
];

export const TEXT_FIELDS: readonly string[] = [
  "cpu_arch",
  "geolocation",
  "gpu_arch",
  "gpu_name",
  "mobo_name",
  "ubuntu_version",
  "verification",
];

/** "535.86.05" becomes 535086005, the form in which Vast compares drivers. */
export function packDriverVersion(version: string): number | undefined {
  if (/^\d+$/.test(version)) return Number(version);
  if (!/^\d{1,3}\.\d{1,3}\.\d{1,3}$/.test(version)) return undefined;
  return version.split(".").reduce((packed, part) => packed * 1000 + Number(part), 0);
}

export function unpackDriverVersion(packed: number): string {
  const patch = String(packed % 1000).padStart(2, "0");
  return `${Math.floor(packed / 1e6)}.${Math.floor(packed / 1000) % 1000}.${patch}`;
}
