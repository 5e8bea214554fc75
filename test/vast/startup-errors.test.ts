import { expect, test } from "vitest";
import { reportedCause } from "../../server/core/fleet/reported-cause";
import { fingerprint } from "../../server/lib/fingerprint";
import { causeOfStall, IMAGE_FAULTS, startupError } from "../../server/vast/startup-errors";

const DOCKER = "Error response from daemon: ";
const RUNC = "failed to create task for container: OCI runtime create failed: runc create failed: ";
const loading = (message) => ({ status: "loading", message });

const HOST = [
  ["pull_limit", "toomanyrequests: You have reached your unauthenticated pull rate limit."],
  ["host_disk", "failed to register layer: write /usr/lib/libcudnn.so: no space left on device"],
  ["host_disk", "docker_build(): no space left on device"],
  ["ssh_layer", "docker_build() error writing dockerfile"],
  ["gpu", "Error: GPU error, unable to start instance."],
  ["gpu", `${RUNC}nvidia-container-cli: initialization error: nvml error: driver not loaded: unknown`],
  ["gpu", "failed to inject CDI devices: unresolvable CDI devices"],
  ["old_driver", "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.8"],
  ["host_docker", "unknown or invalid runtime name: nvidia"],
  ["host_ports", "Bind for 0.0.0.0:40022 failed: port is already allocated"],
  ["runtime", `${RUNC}unable to apply cgroup configuration`],
  ["pull_broken", 'Get "https://registry-1.docker.io/v2/": net/http: TLS handshake timeout'],
  ["pull_broken", 'failed to resolve reference "docker.io/a/b:1": failed to do request: i/o timeout'],
];
const IMAGE = [
  ["image_missing", "manifest for a/b:1 not found: manifest unknown: manifest unknown"],
  ["image_missing", 'failed to resolve reference "docker.io/a/b:1": docker.io/a/b:1: not found'],
  ["image_missing", "invalid reference format: repository name must be lowercase"],
  ["image_denied", "pull access denied for a/b, repository does not exist or may require 'docker login'"],
  ["image_denied", 'Head "https://ghcr.io/v2/a/b/manifests/1": denied'],
  ["image_denied", "unauthorized: authentication required"],
  ["image_platform", "no matching manifest for linux/amd64 in the manifest list entries"],
  ["image_format", "exec /bin/sh: exec format error"],
  ["image_command", `${RUNC}unable to start container process: exec: "bash": executable file not found in $PATH`],
];

test.each([...HOST.map((row) => ["host", ...row]), ...IMAGE.map((row) => ["image", ...row])])(
  "the %s is blamed for %s, with or without Docker's prefix: %s",
  (fault, cause, message) => {
    expect(startupError(loading(message))?.cause).toBe(cause);
    expect(startupError(loading(DOCKER + message))?.cause).toBe(cause);
    expect(IMAGE_FAULTS.includes(cause)).toBe(fault === "image");
    expect(startupError({ status: "running", message })).toBeUndefined();
  },
);

test.each([
  "Unable to find image 'a/b:1' locally",
  "1: Pulling from acme/unauthorized",
  "4f4fb700ef54: Retrying in 5 seconds",
  "4f4fb700ef54: Verifying Checksum\n4f4fb700ef54: Download complete",
  "Status: Downloaded newer image for nvidia/cuda:12.8.0-base-ubuntu24.04",
  "#6 9.1 Setting up libgpg-error0:amd64 (1.43-3) ...",
  "#6 2.0 W: Failed to fetch http://archive.ubuntu.com/ubuntu/dists/jammy/InRelease",
  "#7 0.4 debconf: unable to initialize frontend: Dialog",
  "#7 0.3 mv: cannot stat '/etc/ssh/x': No such file or directory",
  "Waiting for template update",
  `${DOCKER}No such container: C.41000001`,
])("%j is no error", (message) => {
  expect(startupError(loading(message))).toBeUndefined();
});

test("stalls are alike by how far they got, unless Vast names a trouble", () => {
  const causes = (...listings) => new Set(listings.map(causeOfStall)).size;
  const slow = [null, "4f4f: Pull complete", "9ab1: Waiting", `${DOCKER}No such container: C.1`].map(loading);
  expect(causes(...slow)).toBe(1);
  expect(causes(slow[0], { status: "running", message: "success, running a/b_1/ssh" })).toBe(2);
  expect(causes(slow[0], loading("Error: Internal error."), loading("Error: container is mounted"))).toBe(3);
});

test("texts are alike give or take numbers, ids and temporary files", () => {
  const crash = (id, file, error) => fingerprint(`job ${id}: ${error} in /tmp/${file}/main.py`);
  expect(crash("9f2c-ab1", "tmpxkqz", "KeyError")).toBe(crash("17", "tmpabcd", "KeyError"));
  expect(crash("17", "tmpabcd", "KeyError")).not.toBe(crash("17", "tmpabcd", "TypeError"));
});

test("a full disk is one cause, whatever was being written", () => {
  const reasons = ["tar: weights.bin: Cannot write: No space left on device", "[Errno 28] No space left on device"];
  expect(reasons.map(reportedCause)).toEqual(["disk_full", "disk_full"]);
});
