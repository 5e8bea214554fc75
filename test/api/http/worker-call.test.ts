import { expect } from "vitest";
import { embeddedTest } from "../../support/database";
import { ADMIN_TOKEN, startFleet } from "../../support/fleet";

embeddedTest("a worker's call is answered exactly as tRPC's own adapter answers it", async () => {
  const fleet = await startFleet();
  const { token } = await fleet.run();
  const cases = [
    ["checkAddress", token, "", 200],
    ["checkAddress", token, "not JSON", 200],
    ["running", token, '{"unknown": 1}', 200],
    ["benchDone", token, '\uFEFF{"rate": 50}', 200],
    ["benchDone", token, '{"rate": "fast"}', 400],
    ["benchDone", token, "{", 400],
    ["benchDone", token, "", 400],
    ["benchDone", "vmw_unknown", "{}", 401],
    ["benchDone", ADMIN_TOKEN, "{}", 403],
    ["pushLogs", token, JSON.stringify({ source: "run", text: "x".repeat(2 ** 20 + 1) }), 413],
    ["pushLogs", token, JSON.stringify({ source: "run", text: "x".repeat(2 ** 21) }), 413],
  ];
  for (const [name, secret, body, status] of cases) {
    async function call(search) {
      const headers = { authorization: `Bearer ${secret}` };
      const reply = await fetch(`${fleet.url}/api/trpc/instances.${name}${search}`, { method: "POST", headers, body });
      return { status: reply.status, type: reply.headers.get("content-type"), body: await reply.json() };
    }
    // A query string takes the call to tRPC's adapter.
    expect(await call(""), `${name} ${body.slice(0, 30)}`).toEqual({ ...(await call("?adapter")), status });
  }
});
