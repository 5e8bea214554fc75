import { startFleet } from "../../support/fleet";
import { freePort } from "../../support/ports";

export const IMAGE = "example/render:1";

export async function logOf(fleet, id, source, after = 0) {
  const { lines } = await fleet.api.query("logs.read", { id, source, after, limit: 5_000 });
  if (lines.length === 0) return [];
  return [...lines.map((line) => line.text), ...(await logOf(fleet, id, source, lines.at(-1).n))];
}

export async function statesOf(fleet, id) {
  const events = await fleet.events();
  return events.filter((event) => event.type === "transition" && event.instanceId === id).map((event) => event.to);
}

export const showCalls = (fleet) => fleet.vast.calls.filter((call) => call.operation === "show").length;

/** A fleet with the legacy listener. `call` speaks to it as an existing image does, with no JSON content type. */
export async function startLegacyFleet(options = {}) {
  const address = `127.0.0.1:${await freePort()}`;
  const fleet = await startFleet({ ...options, env: { ...options.env, LEGACY_LISTEN: address } });

  async function call(path, body = undefined, headers = {}) {
    const text = typeof body === "object" ? JSON.stringify(body) : body;
    const method = body === undefined ? "GET" : "POST";
    const response = await fetch(`http://${address}${path}`, { method, body: text, headers });
    return { status: response.status, ...JSON.parse((await response.text()) || "{}") };
  }
  return { fleet, call };
}
