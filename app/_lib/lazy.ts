import { lazy as lazyOnce } from "react";

const RETRY_MS = 1000;
const RETRIES_WHILE_REACHABLE = 2;

async function keepLoading<Module>(load: () => Promise<Module>, retriesLeft: number): Promise<Module> {
  try {
    return await load();
  } catch (error) {
    const reachable = await fetch("/healthz").then(
      (reply) => reply.ok,
      () => false,
    );
    // The file is gone for good, as after an upgrade. The error page offers a reload.
    if (reachable && retriesLeft === 0) throw error;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    return keepLoading(load, retriesLeft - Number(reachable));
  }
}

/** React's `lazy`, but it waits out a lost signal. React's own would take the page down with the first failure. */
export const lazy: typeof lazyOnce = (load) => lazyOnce(() => keepLoading(load, RETRIES_WHILE_REACHABLE));
