export interface Hardware {
  gpuRamMb: number | null;
  cpuName: string | null;
  /** This rental's share of the machine's threads. */
  cpuCores: number | null;
  /** The whole machine's. */
  cpuRamMb: number | null;
  cudaVersion: number | null;
  driverVersion: string | null;
  /** Megabits a second. */
  inetDown: number | null;
  inetUp: number | null;
  /** Dollars a gigabyte. */
  inetDownCost: number | null;
  inetUpCost: number | null;
  reliability: number | null;
}

export interface SshAddress {
  host: string;
  port: number;
}

export interface Network {
  ip: string | null;
  /** The machine's own address if it has one for SSH, or else `sshProxy`. */
  ssh: SshAddress | null;
  sshProxy?: SshAddress | null;
  /** Container port, such as `8080/tcp`, to the port on `ip`. */
  ports: Record<string, number>;
}

export interface Offer extends Hardware {
  id: number;
  machineId: number;
  hostId: number | null;
  gpuName: string;
  numGpus: number;
  location: string | null;
  /** Whether Vast has verified the machine. */
  verified: boolean | null;
  cpuCoresTotal: number | null;
  pcieGen: number | null;
  /** Gigabytes a second. */
  pcieBandwidth: number | null;
  maxDiskGb: number | null;
  dlperf: number | null;
  /** With the disk that the search asked for. */
  dphTotal: number;
  dphStorage: number;
  minBid: number | null;
  /** When a contract on it would end, in Unix milliseconds. */
  endsAt: number | null;
}

/** A row of Vast's instance list, without the secrets that Vast echoes. */
export interface VastInstance {
  id: number;
  label: string | null;
  status: string | null;
  intendedStatus: string | null;
  /** Its GPUs are allocated to it now. A queued start has none. */
  hasGpus: boolean;
  message: string | null;
  /** Unix milliseconds. */
  startedAt: number | null;
  endsAt: number | null;
  machineId: number | null;
  hostId: number | null;
  gpuName: string | null;
  numGpus: number | null;
  location: string | null;
  image: string | null;
  diskGb: number | null;
  isBid: boolean;
  dphTotal: number | null;
  dphStorage: number | null;
  gpuUtil: number | null;
  gpuTemp: number | null;
  memUsedGb: number | null;
  diskUsedGb: number | null;
  hardware: Hardware;
  network: Network;
  /** Hash of the VAST_MANAGER_TOKEN that it was started with. */
  tokenHash: string | null;
  /** The VAST_MANAGER_URL that it was started with. */
  managerUrl: string | null;
}

/** Vast reads `exited` for any container that is down, an ordinary stop included. */
export function isDown(status: string | null): boolean {
  return status === "exited" || status === "stopped";
}
