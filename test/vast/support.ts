import { EventEmitter } from "node:events";
import { onTestFinished } from "vitest";
import { createRedactor } from "../../server/lib/redact";
import { startSimulator } from "../../server/simulator";
import { createVastClient } from "../../server/vast/client";
import { virtualClock } from "../support/clock";

export const LAUNCH = {
  image: "example/render:1",
  disk: 20,
  label: "a-label",
  env: {},
  onstart: null,
  runtype: "ssh",
  price: null,
  image_login: null,
};

/** The client and the simulator over HTTP, with no database. `backOffs` holds what the pacer was told. */
export async function startClient(simulator = {}, fetch = globalThis.fetch) {
  const clock = virtualClock();
  const vast = await startSimulator({ clock, machines: 0, ...simulator });
  onTestFinished(vast.close);
  const redact = createRedactor();
  redact.learn(vast.apiKey);
  const backOffs = [];
  const client = createVastClient({
    url: vast.url,
    apiKey: vast.apiKey,
    pacer: { takeTurn: async () => {}, backOff: async (_, ms) => void backOffs.push(ms) },
    session: { key: () => null, recover: async () => false },
    clock,
    redact,
    fetch,
    signal: new AbortController().signal,
    calls: new EventEmitter(),
  });
  return { client, vast, clock, backOffs };
}
