import { onTestFinished } from "vitest";
import { type SimulatorOptions, startSimulator } from "../../server/simulator";
import { virtualClock } from "../support/clock";

/** A listening simulator on virtual time, and a bare client for it. */
export async function openSimulator(options: SimulatorOptions = {}) {
  const clock = virtualClock();
  const sim = await startSimulator({ clock, machines: 0, ...options, quirks: { stopSeconds: 0, ...options.quirks } });
  onTestFinished(() => sim.close());

  async function call(method, path, body = undefined, key = sim.apiKey) {
    const response = await fetch(`${sim.url}/api${path}`, {
      method,
      headers: key ? { authorization: `Bearer ${key}` } : {},
      body: body && JSON.stringify(body),
      redirect: "manual",
    });
    const isJson = response.headers.get("content-type") === "application/json";
    return { status: response.status, body: await (isJson ? response.json() : response.text()) };
  }
  const get = (path, query = {}) => {
    const pairs = Object.entries(query).map(([name, v]) => [name, typeof v === "string" ? v : JSON.stringify(v)]);
    return call("GET", `${path}?${new URLSearchParams(pairs)}`);
  };
  const create = (offerId, body = {}) =>
    call("PUT", `/v0/asks/${offerId}/`, { image: "example/worker:1.0", disk: 250, cancel_unavail: true, ...body });

  return {
    sim,
    clock,
    call,
    get,
    create,
    rent: async (offer = {}, body = {}) => (await create(sim.addOffer(offer).id, body)).body.new_contract,
    list: async (query = {}) => (await get("/v1/instances/", query)).body,
    show: async (id) => (await get(`/v0/instances/${id}/`)).body.instances,
    search: async (body) => (await call("POST", "/v0/bundles/", body)).body.offers,
    setState: (id, state) => call("PUT", `/v0/instances/${id}/`, { state }),
    destroy: (id) => call("DELETE", `/v0/instances/${id}/`, {}),
  };
}
