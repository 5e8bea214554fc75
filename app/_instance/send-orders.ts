import { errorCode } from "@/app/_lib/trpc";

export interface Failure {
  id: number;
  message: string;
}

/** Sends an order to each instance in turn, until one gets no answer or `stop` aborts. Returns all that are not confirmed. */
export async function sendOrders(
  ids: number[],
  send: (id: number, index: number) => Promise<unknown>,
  stop: AbortSignal,
): Promise<Failure[]> {
  const failures: Failure[] = [];
  let answering = true;
  for (const [index, id] of ids.entries()) {
    if (!answering || stop.aborted) {
      failures.push({ id, message: "Not sent." });
      continue;
    }
    await send(id, index).catch((error: Error) => {
      failures.push({ id, message: error.message });
      answering = errorCode(error) !== undefined;
    });
  }
  return failures;
}
