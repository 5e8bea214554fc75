import { fingerprint } from "../lib/fingerprint";
import type { VastInstance } from "./types";

interface KnownError {
  code: "pull_error" | "container_error";
  fault: "host" | "image";
  /** Whole phrases only: the message also shows the output of pulls and builds that are going well. */
  says: RegExp;
  advice?: string;
}

/** The first match counts. Docker wraps one error in another, so the inner ones come first. */
const KNOWN_ERRORS = {
  pull_limit: { code: "pull_error", fault: "host", says: /toomanyrequests: |reached your .*pull rate limit/i },
  host_disk: { code: "pull_error", fault: "host", says: /no space left on device|--storage-opt is supported only/i },
  image_missing: {
    code: "pull_error",
    fault: "image",
    says: /manifest (for \S+ not found|unknown)|failed to resolve reference \S+ \S+ not found|invalid reference format/i,
    advice: "Check the image's name and tag",
  },
  image_denied: {
    code: "pull_error",
    fault: "image",
    says: /pull access denied|access to the resource is denied|\bunauthorized: |no basic auth credentials|": (denied|unauthorized)\b/i,
    advice: "Check the image's name, and the workload's registry login",
  },
  image_platform: {
    code: "pull_error",
    fault: "image",
    says: /no matching manifest for |no match for platform in manifest/i,
    advice: "Build the image for this machine's processor",
  },
  image_format: {
    code: "container_error",
    fault: "image",
    says: /exec format error/i,
    advice: "Build the image for this machine's processor, and begin its scripts with #!",
  },
  image_command: {
    code: "container_error",
    fault: "image",
    says: /exec: \\*".*(executable file not found|no such file or directory|permission denied)|unable to find user /is,
    advice: "Check the image's entrypoint and user",
  },
  old_driver: {
    code: "container_error",
    fault: "host",
    says: /nvidia-container-cli: requirement error/i,
    advice: "Ask for the image's CUDA version in the filter, with cuda_vers",
  },
  gpu: {
    code: "container_error",
    fault: "host",
    says: /GPU error, unable to start|nvidia-container-cli: [\w ]*error|failed to inject CDI devices|unable to determine the device handle/i,
  },
  host_docker: {
    code: "container_error",
    fault: "host",
    says: /unknown or invalid runtime|could not select device driver|cannot connect to the Docker daemon/i,
  },
  host_ports: {
    code: "container_error",
    fault: "host",
    says: /port is already allocated|failed programming external connectivity/i,
  },
  runtime: { code: "container_error", fault: "host", says: /OCI runtime (create|start) failed/i },
  // The host or the image may be at fault. If it is the image, the third machine shows it, and the bans are lifted.
  ssh_layer: {
    code: "pull_error",
    fault: "host",
    says: /docker_build\(\)(:| error)/i,
    advice: "If other machines fail too, Vast cannot add SSH to this image: set `launch: args` on the workload",
  },
  pull_broken: {
    code: "pull_error",
    fault: "host",
    says: /error pulling image configuration|failed to (pull|register layer|resolve reference)|layer verification failed|Get "?https:\S+\/v2\/\S* (dial tcp|net\/http|context deadline)/i,
  },
} satisfies Record<string, KnownError>;

/** Docker says "No such container" of any container that it has not made yet. */
const OTHER_DOCKER_ERROR = /Error response from daemon(?!: No such container)/i;
const SOUNDS_LIKE_TROUBLE = /\b(error|failed|failure|unable|cannot|could not)\b(?! response from daemon: No such)/i;

export interface StartupError extends Pick<KnownError, "code" | "advice"> {
  cause: string;
}

export const IMAGE_FAULTS = Object.entries(KNOWN_ERRORS).flatMap(([cause, { fault }]) =>
  fault === "image" ? cause : [],
);

export function isComingUp(status: string | null): boolean {
  return status === null || status === "loading" || status === "created";
}

type Progress = Pick<VastInstance, "status" | "message">;

/** Why a container will not come up, if Vast's message says so. */
export function startupError({ status, message }: Progress): StartupError | undefined {
  if (!isComingUp(status) || !message) return undefined;
  for (const [cause, { says, code, advice }] of Object.entries<KnownError>(KNOWN_ERRORS)) {
    if (says.test(message)) return { cause, code, advice };
  }
  return OTHER_DOCKER_ERROR.test(message) ? { cause: fingerprint(message), code: "pull_error" } : undefined;
}

/** The message of a healthy start stays behind after the container has gone, and explains nothing. */
export function tellingMessage({ message }: Progress): string | null {
  return message && !message.startsWith("success") ? message : null;
}

/** The cause of a start that came to nothing with no known error. Slow pulls are alike, whichever line each got to. */
export function causeOfStall({ status, message }: Progress): string {
  if (message && SOUNDS_LIKE_TROUBLE.test(message)) return fingerprint(message);
  return isComingUp(status) ? "never_started" : NEVER_CALLED;
}

/** Its container ran, and Vast shows nothing wrong with it. */
export const NEVER_CALLED = "never_called";
