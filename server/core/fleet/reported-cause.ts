import { fingerprint } from "../../lib/fingerprint";

/** Troubles whose wording varies with the program, the file or the address that met them. */
const KNOWN_CAUSES = Object.entries({
  disk_full: /no space left on device|disk quota exceeded|not enough (free )?disk space/i,
  old_driver:
    /error:? 80[34]\b|forward compatibility was attempted|driver version is insufficient|driver on your system is too old/i,
  gpu: /failed to initialize NVML|no CUDA-capable device|no CUDA GPUs are available|uncorrectable ECC error/i,
  gpu_memory: /CUDA (error: )?out of memory/i,
  unreachable:
    /could(n't| not) (resolve|connect)|failed to connect|failure in name resolution|network is unreachable|max retries exceeded|connection (timed out|reset)/i,
});

/** The cause code of a failure that a worker reported in its own words. */
export function reportedCause(reason: string): string {
  return KNOWN_CAUSES.find(([, says]) => says.test(reason))?.[0] ?? fingerprint(reason);
}
