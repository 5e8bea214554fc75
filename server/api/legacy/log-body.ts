import { MAX_PUSH_BYTES } from "../../features/workers/logs/push";
import { Refusal } from "../../lib/errors";

/** Leaves room for the line that says what was left out. */
const KEPT_BYTES = MAX_PUSH_BYTES - 100;

/**
 * The newest lines of a push of any size. The Go manager took whatever came, so its images do not split a backlog, and
 * a refusal would lose all of it.
 */
export async function readNewestLines(body: AsyncIterable<Buffer>): Promise<string> {
  let chunks: Buffer[] = [];
  let [held, received] = [0, 0];
  try {
    for await (const chunk of body) {
      chunks.push(chunk);
      held += chunk.length;
      received += chunk.length;
      if (held > 2 * KEPT_BYTES) [chunks, held] = [[Buffer.concat(chunks).subarray(-KEPT_BYTES)], KEPT_BYTES];
    }
  } catch {
    throw new Refusal("BAD_REQUEST", "The body could not be read");
  }
  // Broken UTF-8 grows when it is decoded, so the size is judged afterwards.
  const text = Buffer.from(Buffer.concat(chunks).toString());
  if (received === held && text.length <= KEPT_BYTES) return text.toString();

  // Whole lines only, since half of a secret would not be masked. A progress bar's lines end in a carriage return.
  const newest = text.subarray(-KEPT_BYTES).toString();
  const lines = newest.replace(/^[^\n\r]*[\n\r]?/, "");
  return `[The start of a push of ${received} bytes was left out]\n${lines}`;
}
