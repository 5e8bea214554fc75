import { z } from "zod";
import type { Uses } from "../../../core/fleet/services";
import { Refusal } from "../../../lib/errors";
import { rateLimit } from "../../../lib/rate-limit";
import type { Instance } from "../../../store/schema";
import { appendLog, type Output } from "./append";

export const MAX_PUSH_BYTES = 2 ** 20;

export const sourceName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\p{L}\p{N}_ ./:@-]{1,64}$/u, "must be 1 to 64 letters, digits, spaces or any of _ . / : @ -");

const volume = rateLimit("KiB of logs from this worker", 64 * 1024, 10);

/** Throws a Refusal once a worker has sent too much. */
export const countVolume = ({ uuid }: Instance, bytes: number) => volume.spend(uuid, Math.ceil(bytes / 1024));

/** A worker's own output, within its limits. A killed instance's changes nothing. */
export async function pushLogs(services: Uses<"database" | "redact">, instance: Instance, output: Output) {
  const { state } = instance;
  if (state === "killed") return { state, offset: null };
  const bytes = Buffer.byteLength(output.data);
  if (bytes > MAX_PUSH_BYTES) {
    throw new Refusal("PAYLOAD_TOO_LARGE", `A push may hold ${MAX_PUSH_BYTES} bytes of logs, and this has ${bytes}`);
  }
  await countVolume(instance, bytes);
  return { state, offset: await appendLog(services, instance, output) };
}
