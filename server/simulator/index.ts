import { once, setMaxListeners } from "node:events";
import type { AddressInfo } from "node:net";
import { systemClock } from "../lib/clock";
import { Api } from "./api/router";
import { createControls } from "./controls";
import { Account } from "./model/account";
import { generateOffers, REAL_MARKET_MACHINES } from "./model/machines";
import { defaultQuirks, type SimulatorOptions } from "./model/options";
import { inMemoryFetch, listen } from "./transport";
import { startWorkers } from "./workers/crew";

export type { RentalSpec } from "./controls";
export type { Call, Fault, Operation } from "./model/faults";
export type { Defect, OfferRow, OfferSpec } from "./model/offer";
export type { Quirks, SimulatorOptions } from "./model/options";
export type { Rental } from "./model/rental";
export { ERROR_REPLIES, type Reply } from "./model/replies";

export type Simulator = ReturnType<typeof assemble>["simulator"];

/** A simulator that is reached only through its `fetch`. */
export function createSimulator(options: SimulatorOptions = {}): Simulator {
  return assemble(options).simulator;
}

/** A simulator that also listens on loopback, at its `url`. */
export async function startSimulator(options: SimulatorOptions = {}): Promise<Simulator> {
  const { simulator, api } = assemble(options);
  const server = await listen(api, options.port ?? 0).catch(async (error) => {
    await simulator.close();
    throw error;
  });
  return {
    ...simulator,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      await simulator.close();
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function assemble(options: SimulatorOptions) {
  const { clock = systemClock, seed = 1, apiKey = "simulated-vast-key", credit = 1_000_000 } = options;
  const { machines = REAL_MARKET_MACHINES, pace = 1, bootSeconds = 0, rateLimits = false } = options;
  const quirks = { ...defaultQuirks(), ...options.quirks };
  const account = new Account({ clock, credit, pace, bootSeconds, quirks });
  for (const spec of generateOffers(machines, seed, account.now)) account.market.add(spec);

  const api = new Api(account, apiKey, rateLimits);
  const stopWorkers = options.workers ? startWorkers(account, options) : undefined;
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const simulator = {
    ...createControls(account),
    url: "http://127.0.0.1:0",
    apiKey,
    quirks,
    calls: api.calls,
    faults: api.faults,
    twoFactor: api.twoFactor,
    /** For building a large fleet quickly, and then running it under Vast's limits. */
    enforceRateLimits: (on: boolean) => api.enforceRateLimits(on),
    fetch: inMemoryFetch(api, closing.signal),
    async close(): Promise<void> {
      closing.abort();
      await stopWorkers?.();
    },
  };
  return { simulator, api };
}
