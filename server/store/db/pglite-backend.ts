import type { PGlite } from "@electric-sql/pglite";

/** PostgreSQL's one session, spoken to in its wire protocol. */
export interface Backend {
  /** Answers in the order in which it was asked. */
  exchange(request: Uint8Array): Promise<Uint8Array<ArrayBuffer>>;
  close(): Promise<void>;
}

/** Runs each request on the caller's thread. */
export function backendOf(pglite: PGlite): Backend {
  return {
    async exchange(request) {
      const chunks: Uint8Array[] = [];
      // Each chunk is a view of a buffer that PostgreSQL uses again.
      await pglite.execProtocolRawStream(request, {
        syncToFs: false,
        onRawData: (chunk) => chunks.push(chunk.slice()),
      });
      return joined(chunks);
    },
    close: () => pglite.close(),
  };
}

/** In memory of its own, so that it can be handed to another thread. `Buffer.concat` gives a slice of a shared pool. */
export function joined(parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
