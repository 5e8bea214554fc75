import { packDriverVersion } from "../../vast/filter/fields";

export type Row = Record<string, unknown>;

/** How a rental on a faulty host stalls: the status that it stays in, and what Vast says of it. */
export const STARTUP_DEFECTS = {
  pull_error: ["loading", "Error response from daemon: failed to pull the image: unexpected EOF"],
  pull_limit: ["loading", "toomanyrequests: You have reached your pull rate limit"],
  build_error: ["loading", "docker_build() error writing dockerfile"],
  gpu_error: ["created", "Error: GPU error, unable to start instance."],
  driver_error: ["created", "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=13.0"],
  oci_error: [
    "created",
    "Error response from daemon: failed to create task for container: OCI runtime create failed: " +
      "nvidia-container-cli: device error: unknown device",
  ],
} as const;

export type Defect = keyof typeof STARTUP_DEFECTS | "no_network" | "dies" | "halves";

/** What Vast does not tell a renter about an offer. */
export interface Traits {
  /** Units of work per hour. */
  trueRate: number;
  defect?: Defect;
  /** Simulated seconds from the container's start until it `dies` or `halves`. */
  defectAfterSeconds: number;
}

const TYPICAL_OFFER = {
  num_gpus: 1,
  gpu_name: "RTX 4090",
  gpu_arch: "nvidia",
  gpu_ram: 24564,
  gpu_frac: 0.25,
  compute_cap: 890,
  cuda_max_good: 13,
  driver_version: "580.65.06",
  cpu_name: "AMD EPYC 7543 32-Core Processor",
  cpu_arch: "amd64",
  cpu_cores: 128,
  cpu_cores_effective: 32,
  cpu_ram: 257_600,
  disk_space: 2000,
  disk_bw: 2810.4,
  inet_up: 742.1,
  inet_down: 880.6,
  inet_up_cost: 0.004,
  inet_down_cost: 0.003,
  static_ip: true,
  direct_port_count: 99,
  geolocation: "Texas, US" as string | null,
  reliability2: 0.9931,
  verification: "verified",
  dph_base: 0.3,
  storage_cost: 0.18,
  dlperf: 96,
  total_flops: 81.4,
  hosting_type: 0,
  has_avx: 1,
  vms_enabled: false,
  cluster_id: null as number | null,
  rentable: true,
  end_date: null as number | null,
};

/** An offer's stored fields. Those that depend on the disk size or the time are added when it is shown. */
export type OfferFields = typeof TYPICAL_OFFER & { id: number; machine_id: number; host_id: number; min_bid: number };
export type OfferSpec = Partial<OfferFields & Traits> & { dph_total?: number } & Row;

export interface Offer {
  fields: OfferFields & Row;
  traits: Traits;
}

export const DEFAULT_DISK_GB = 8;

export const stallOf = (defect: Defect | undefined) =>
  Object.entries(STARTUP_DEFECTS).find(([name]) => name === defect)?.[1];

export function storageDph(storageCost: number, diskGb: number): number {
  return (diskGb * storageCost) / 720;
}

export function buildOffer(spec: OfferSpec & { id: number; machine_id: number }): Offer {
  const { trueRate = 60, defect, defectAfterSeconds = 3 * 3600, dph_total, ...given } = spec;
  // Spreading gives each wide object a hidden class of its own, which more than doubles a large market's memory.
  const fields = Object.assign({}, TYPICAL_OFFER, given);
  if (dph_total !== undefined) {
    // A stated total holds at any disk size, unless storage is priced too.
    fields.storage_cost = given.storage_cost ?? 0;
    fields.dph_base = dph_total - storageDph(fields.storage_cost, DEFAULT_DISK_GB);
  }
  const derived = {
    host_id: fields.machine_id + 50_000,
    min_bid: fields.dph_base * 0.6,
    public_ipaddr: `203.0.113.${(fields.machine_id % 250) + 1}`,
    gpu_total_ram: fields.gpu_ram * fields.num_gpus,
    driver_vers: packDriverVersion(fields.driver_version),
    reliability: fields.reliability2,
  };
  if (typeof given.reliability === "number") fields.reliability2 = given.reliability;
  return { fields: Object.assign(derived, fields), traits: { trueRate, defect, defectAfterSeconds } };
}

export function priceBreakdown(gpuCostPerHour: number, diskHour: number) {
  const totalHour = gpuCostPerHour + diskHour;
  return { gpuCostPerHour, diskHour, totalHour, discountTotalHour: 0, discountedTotalPerHour: totalHour };
}

export interface QuoteTerms {
  diskGb: number;
  bid: boolean;
  now: number;
}

/** The fields of an offer that are worked out for each search. */
export function quote({ fields }: Offer, { diskGb, bid, now }: QuoteTerms) {
  const base = bid ? fields.min_bid : fields.dph_base;
  const storage = storageDph(fields.storage_cost, diskGb);
  const total = base + storage;
  return {
    ask_contract_id: fields.id,
    is_bid: bid,
    dph_base: base,
    storage_total_cost: storage,
    dph_total: total,
    dlperf_per_dphtotal: fields.dlperf / total,
    flops_per_dphtotal: fields.total_flops / total,
    score: (fields.dlperf / total) * fields.reliability2,
    duration: fields.end_date === null ? null : fields.end_date - now / 1000,
  };
}

export function offerRow(offer: Offer, terms: QuoteTerms) {
  const { fields } = offer;
  const quoted = quote(offer, terms);
  return {
    bundle_id: fields.id + 848_000_000,
    start_date: terms.now / 1000 - 86_400,
    rented: false,
    external: null,
    internet_up_cost_per_tb: fields.inet_up_cost * 1024,
    internet_down_cost_per_tb: fields.inet_down_cost * 1024,
    ...fields,
    ...quoted,
    search: priceBreakdown(quoted.dph_base, quoted.storage_total_cost),
    instance: priceBreakdown(0, quoted.storage_total_cost),
  };
}
export type OfferRow = ReturnType<typeof offerRow>;
