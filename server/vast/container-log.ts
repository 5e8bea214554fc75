import { z } from "zod";
import type { Clock } from "../lib/clock";
import type { Config } from "../lib/config";
import { messageOf } from "../lib/errors";
import type { VastClient } from "./client";
import { VastError } from "./errors";

const TAIL_LINES = 1_000;
const POLL_MS = 300;
const MAX_UPLOAD_BYTES = 2 ** 20;

const uploadReply = z.object({ result_url: z.string().nullish() });

interface Reader {
  vast: VastClient;
  config: Pick<Config, "vast">;
  clock: Clock;
  signal: AbortSignal;
}

/** Has the host upload the container's output. Undefined if that does not come in time. */
export async function awaitUpload(reader: Reader, vastId: number, withinMs: number): Promise<Buffer | undefined> {
  const url = await requestUpload(reader, vastId);
  for (let waited = 0; waited < withinMs; waited += POLL_MS) {
    const data = await download(url, reader.signal);
    if (data) return data;
    await reader.clock.sleep(POLL_MS, reader.signal);
  }
}

async function requestUpload({ vast, config }: Reader, vastId: number): Promise<URL> {
  const path = `/api/v0/instances/request_logs/${vastId}/`;
  const body = { tail: String(TAIL_LINES) };
  const { reply } = await vast.call({ endpoint: "logs", method: "PUT", path, body }, uploadReply);
  const url = URL.parse(reply.result_url ?? "");
  if (url && (url.protocol === "https:" || url.origin === new URL(config.vast.url).origin)) return url;
  throw new VastError("unclear", "Vast gave no HTTPS address for the container's log");
}

/** The address is a public bucket's, which must not be sent the API key. Null until the upload is there. */
async function download(url: URL, signal: AbortSignal): Promise<Buffer | null> {
  const parts: Uint8Array[] = [];
  let size = 0;
  try {
    const response = await fetch(url, { signal, redirect: "manual" });
    if (!response.ok) return (await response.body?.cancel()) ?? null;
    for await (const part of response.body ?? []) {
      parts.push(part);
      size += part.length;
      if (size >= MAX_UPLOAD_BYTES) break;
    }
  } catch (error) {
    throw new VastError("unclear", `The container's log cannot be downloaded: ${messageOf(error)}`);
  }
  return Buffer.concat(parts, Math.min(size, MAX_UPLOAD_BYTES));
}
