import { SECOND } from "./clock";

export class TimedOut extends Error {}

/**
 * Gives `work` a signal that aborts with `parent`, or with TimedOut after `ms`. Node 20's `AbortSignal.any` will not do:
 * a timeout inside it never fires once it has been garbage collected, and each use leaks memory on `parent`.
 */
export async function withTimeout<Result>(
  ms: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const own = new AbortController();
  const timer = setTimeout(() => own.abort(new TimedOut(`no answer within ${ms / SECOND} s`)), ms);
  const follow = () => own.abort(parent?.reason);
  if (parent?.aborted) follow();
  parent?.addEventListener("abort", follow);
  try {
    return await work(own.signal);
  } finally {
    clearTimeout(timer);
    parent?.removeEventListener("abort", follow);
  }
}
