const USUAL_SECONDS = 15;
/** A large batch of tasks takes time to send and to store. */
const SLOWEST_BYTES_A_SECOND = 100_000;
/** Procedures that wait on Vast, an alert channel or a model, or that move a whole batch. The first match counts. */
const SLOW: [path: RegExp, seconds: number][] = [
  [/\/agent\.diagnose/, 600],
  [/\/offers\.(search|best)/, 180],
  [
    /\/(offers\.review|deploy\.|vast\.|scaler\.approve|instances\.(start|\w+PriceIncrease)|logs\.fetchContainerLog|alerts\.test|tasks\.(cancel|retry))/,
    45,
  ],
];

/** `fetch` for the manager's JSON. It never waits for ever, and says what is known when no whole answer comes. */
export async function call(url: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const seconds = SLOW.find(([path]) => path.test(String(url)))?.[1] ?? USUAL_SECONDS;
  const sending = typeof init?.body === "string" ? Math.floor(init.body.length / SLOWEST_BYTES_A_SECOND) : 0;
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), (seconds + sending) * 1000);
  init?.signal?.addEventListener("abort", () => patience.abort());
  try {
    const reply = await fetch(url, { ...init, signal: patience.signal });
    // A link can stall halfway through the body, and a proxy can answer with a page of its own.
    await reply.clone().json();
    return reply;
  } catch (cause) {
    const what = patience.signal.aborted ? "The manager did not answer in time." : "The manager cannot be reached.";
    const advice =
      init?.method === "POST"
        ? "This may still have gone through, so check before you try again."
        : "Check the connection and try again.";
    throw new Error(`${what} ${advice}`, { cause });
  } finally {
    clearTimeout(timer);
  }
}
