import type { VastInstance } from "./types";

const STARTUP_ERRORS = [
  ["container_error", /OCI runtime (create|start) failed|failed to inject CDI devices/i],
  // Docker says "No such container" of any container that it has not made yet.
  [
    "pull_error",
    /Error response from daemon(?!: No such container)|pull access denied|manifest (for .* not found|unknown)|no space left on device/i,
  ],
] as const;

export function isComingUp(status: string | null): boolean {
  return status === null || status === "loading" || status === "created";
}

/** Why a container will not come up, if Vast's message says so. */
export function startupError({ status, message }: VastInstance) {
  if (!isComingUp(status)) return undefined;
  return STARTUP_ERRORS.find(([, pattern]) => pattern.test(message ?? ""))?.[0];
}
