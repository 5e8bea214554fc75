import { describe, expect, it } from "vitest";
import { SECOND } from "../../server/lib/clock";
import { createSimulator, ERROR_REPLIES } from "../../server/simulator";
import { brokenClauses } from "../../server/vast/filter/match";
import { DEFAULT_QUERY, parseFilter } from "../../server/vast/filter/parse";
import examplePage from "../fixtures/vast/instances-page.json";
import exampleMarket from "../fixtures/vast/offers.json";
import { openSimulator } from "./support";

const ids = (rows) => rows.map(({ id }) => id);

describe("transport and keys", () => {
  it("refuses as Vast does", async () => {
    const { call } = await openSimulator();
    expect(await call("GET", "/v1/instances/", undefined, "")).toMatchObject(ERROR_REPLIES.noAuth);
    expect(await call("GET", "/v1/instances/", undefined, "wrong")).toMatchObject(ERROR_REPLIES.wrongKey404);
    expect((await call("GET", "/v1/instances")).status).toBe(301);
    expect((await call("GET", "/v0/instances/")).status).toBe(410);
    expect(await call("POST", "/v0/asks/1/")).toEqual({ status: 404, body: expect.stringContaining("<html>") });
  });

  it("lets a container's key reach only its own instance", async () => {
    const { sim, call, create } = await openSimulator();
    const { new_contract: id, instance_api_key: key } = (await create(sim.addOffer().id)).body;
    const other = sim.addRental();
    expect((await call("DELETE", `/v0/instances/${other.id}/`, {}, key)).status).toBe(403);
    expect((await call("GET", "/v1/instances/", undefined, key)).status).toBe(403);
    expect((await call("DELETE", `/v0/instances/${id}/`, {}, key)).status).toBe(200);
    expect(ids(sim.rentals())).toEqual([other.id]);
  });

  it("enforces the thresholds, in every 429 form, and locks create out for 12 s", async () => {
    const { sim, clock, call, get, create } = await openSimulator({ rateLimits: true });
    const replies = [];
    for (let i = 0; i < 6; i++) replies.push(await get("/v1/instances/"));
    expect(replies.map(({ status }) => status)).toEqual([200, 429, 429, 429, 429, 429]);
    expect(new Set(replies.map(({ body }) => JSON.stringify(body))).size).toBe(6);

    const statuses = [];
    for (const wait of [0, 4.5, 4.4, 11.9, 0.1]) {
      clock.advance(wait * SECOND);
      statuses.push((await create(sim.addOffer().id)).status);
    }
    expect(statuses).toEqual([200, 200, 429, 429, 200]);

    for (let i = 0; i < 10; i++) expect((await call("POST", "/v0/bundles/", {})).status).toBe(200);
    expect((await call("POST", "/v0/bundles/", {})).status).toBe(429);
  });
});

describe("listing", () => {
  it("gives every field of Vast's rows", async () => {
    const { sim, rent, show, search } = await openSimulator();
    const row = await show(await rent({}, { runtype: "ssh_direc ssh_proxy", env: { A: "1", "-p 80:8080": "1" } }));
    expect(Object.keys(row)).toEqual(expect.arrayContaining(Object.keys(examplePage.instances[0])));
    expect(row.extra_env[0]).toEqual(["A", "1"]);
    expect(Object.keys(row.ports)).toEqual(["22/tcp", "8080/tcp"]);
    sim.addOffer();
    const offerFields = Object.keys(exampleMarket.offers[0]);
    expect(Object.keys((await search({}))[0])).toEqual(expect.arrayContaining(offerFields));
  });

  it("pages by keyset, so that a destroy between pages skips nothing", async () => {
    const { sim, list } = await openSimulator();
    const all = ids(Array.from({ length: 60 }, () => sim.addRental()));
    const first = await list({ limit: 100 });
    sim.vanish(all[0]);
    const second = await list({ after_token: first.next_token });
    const third = await list({ after_token: second.next_token });
    expect(first).toMatchObject({ instances_found: 25, total_instances: 60 });
    expect(ids([first, second, third].flatMap((page) => page.instances))).toEqual(all);
    expect(third.next_token).toBeNull();
    expect((await list({ limit: 0 })).instances).toHaveLength(5);
    const newest = { order_by: [{ col: "id", dir: "desc" }] };
    expect((await list({ ...newest, after_token: (await list(newest)).next_token })).instances[0].id).toBe(all[34]);
    expect((await list({ after_token: "garbage" })).error).toBe("invalid_token");
  });

  it("filters on stored columns only", async () => {
    const { sim, list } = await openSimulator();
    const [a, , unlabelled] = ["a", "b", null].map((label) => sim.addRental({ label }));
    const found = await list({ select_filters: { label: { in: ["a", null] } }, select_cols: ["id", "lable"] });
    expect(found.instances).toEqual([a, unlabelled].map(({ id }) => ({ id, lable: null })));
    expect((await list({ select_filters: { dph_total: { gt: 0 } } })).error).toBe("invalid_request");

    sim.offline(a.id);
    const probe = async () => ids((await list({ select_filters: { actual_status: { neq: "running" } } })).instances);
    expect(await probe()).toEqual([a.id]);
    sim.quirks.offlineInvisibleToFilter = true;
    expect(await probe()).toEqual([]);
  });

  it("can omit a new rental from some listings", async () => {
    const { list, rent, show } = await openSimulator({ quirks: { unlistedListings: 2 } });
    const id = await rent();
    expect((await show(id)).id).toBe(id);
    expect([await list(), await list(), await list()].map((page) => page.instances_found)).toEqual([0, 0, 1]);
  });
});

describe("search", () => {
  it("prices the disk and the bid, and finds one offer only by ask_contract_id", async () => {
    const { sim, call, search } = await openSimulator();
    const { id } = sim.addOffer({ dph_base: 0.4, min_bid: 0.24, storage_cost: 0.18 });
    const one = { ask_contract_id: { eq: String(id) }, allocated_storage: 250 };
    expect(await search(one)).toMatchObject([{ id, dph_total: 0.4625 }]);
    expect(await search({ ...one, type: "bid" })).toMatchObject([{ dph_total: 0.3025, is_bid: true }]);
    expect(await search({ id: { eq: id } })).toEqual([]);
    expect((await call("POST", "/v0/bundles/", { num_gpus: 1 })).body.error).toBe("bad_request");
    expect(await search({ ...one, dph_total: { lt: 0.45 } })).toEqual([]);
    sim.quirks.searchIgnoresFilter = true;
    expect(await search({ ...one, dph_total: { lt: 0.45 } })).toHaveLength(1);
  });

  it.each([1, 2, 3])("has a varied market for CuZK (seed %i)", async (seed) => {
    const { sim, search } = await openSimulator({ machines: 700, seed });
    const filter = "disk_space>=250 dph<=0.9 gpu_ram>12.5 cpu_ram>=240 cpu_cores>25 inet_down>100 cuda_vers>=13.0";
    const query = parseFilter(filter, DEFAULT_QUERY);
    const offers = await search({ ...query, allocated_storage: 250, limit: 999, order: [["dph_total", "asc"]] });
    expect(offers.flatMap((offer) => brokenClauses(query, offer))).toEqual([]);
    expect(offers).toEqual(offers.toSorted((a, b) => a.dph_total - b.dph_total));
    const passing = offers.filter(({ id, dph_total }) => sim.traits(id).trueRate >= Math.ceil(dph_total / 0.008));
    expect(offers.length / sim.offers().filter(({ rentable }) => rentable).length).toBeGreaterThan(0.4);
    expect(passing.length / offers.length).toBeGreaterThan(0.45);
    expect(passing.length / offers.length).toBeLessThan(0.85);
    expect(offers.some(({ id }) => sim.traits(id).defect)).toBe(true);
    expect(await search({})).toHaveLength(64);
    const hardware = (simulator) => simulator.offers().map(({ machine_id, dph_total }) => [machine_id, dph_total]);
    expect(hardware(createSimulator({ machines: 700, seed }))).toEqual(hardware(sim));
  });
});

describe("create and destroy", () => {
  it("rents an offer once, and sells it again under a new id", async () => {
    const { sim, create, destroy, show } = await openSimulator();
    const offer = sim.addOffer();
    const id = (await create(offer.id, { label: "a", env: { A: "1" } })).body.new_contract;
    expect(sim.rental(id)).toMatchObject({ label: "a", offerId: offer.id, env: { A: "1" }, body: { disk: 250 } });
    expect(await create(offer.id)).toEqual(ERROR_REPLIES.offerTaken);
    const second = (await create(offer.id, { cancel_unavail: false })).body;
    expect(second).toEqual({ success: false, new_contract: id + 1 });
    await destroy(second.new_contract);
    expect(sim.offers()).toEqual([]);

    await destroy(id);
    expect(await show(id)).toBeNull();
    expect(await destroy(id)).toEqual(ERROR_REPLIES.noSuchInstance);
    expect((await create(offer.id)).body.msg).toContain("no_such_ask");
    expect(sim.offers()).toMatchObject([{ id: offer.id + 1, machine_id: offer.machine_id }]);
  });

  it.each([
    [{ label: "x".repeat(257) }, "invalid_args"],
    [{ onstart: "x".repeat(16_385) }, "invalid_args"],
    [{ env: "-e A=1" }, "invalid_args"],
    [{ env: { A: "x".repeat(32_768) } }, "invalid_args"],
    [{ disk: 7 }, "invalid_args"],
    [{ disk: 9000 }, "invalid_args"],
    [{ price: 129 }, "invalid_price"],
  ])("refuses bad create body %#", async (body, error) => {
    const { sim, create } = await openSimulator();
    expect(await create(sim.addOffer().id, body)).toMatchObject({ status: 400, body: { error } });
    expect(sim.history()).toEqual([]);
  });

  it("bills the disk of a bid that was too low to start", async () => {
    const { sim, create, show } = await openSimulator();
    const { body } = await create(sim.addOffer({ min_bid: 0.2 }).id, { price: 0.1 });
    expect(body.success).toBe(false);
    expect(await show(body.new_contract)).toMatchObject({ actual_status: null, cur_state: "stopped", is_bid: true });
    expect(sim.billingDph()).toBe(0.0625);
  });

  it("can destroy slowly, and in part", async () => {
    const { sim, clock, call } = await openSimulator({ quirks: { destroySeconds: 5, bulkDestroyPartial: true } });
    const all = ids([sim.addRental(), sim.addRental(), sim.addRental()]);
    expect((await call("DELETE", "/v0/instances/", { instance_ids: all })).body).toEqual({ success: true });
    expect(sim.rentals()).toHaveLength(3);
    clock.advance(5 * SECOND);
    expect(ids(sim.rentals())).toEqual([all[1]]);
  });
});

it("relabels, and serves logs without the key after a few tries", async () => {
  const { sim, call, rent } = await openSimulator();
  const id = await rent();
  await call("PUT", `/v0/instances/${id}/`, { label: "new" });
  expect(sim.rental(id).label).toBe("new");
  sim.setContainerLog(id, "one\ntwo\nthree\n");
  const { result_url } = (await call("PUT", `/v0/instances/request_logs/${id}/`, { tail: "2" })).body;
  expect([(await fetch(result_url)).status, (await fetch(result_url)).status]).toEqual([403, 403]);
  expect(await (await fetch(result_url)).text()).toBe("two\nthree\n");
  expect(sim.calls.slice(0, 3).map(({ operation }) => operation)).toEqual(["create", "label", "logs"]);
});

describe.each(["socket", "memory"])("faults over a %s", (transport) => {
  async function open() {
    const { sim } = await openSimulator();
    const send = transport === "socket" ? fetch : sim.fetch;
    const headers = { authorization: `Bearer ${sim.apiKey}` };
    const destroy = (id, signal) => send(`${sim.url}/api/v0/instances/${id}/`, { method: "DELETE", headers, signal });
    return { sim, destroy };
  }

  it("replaces the chosen replies only", async () => {
    const { sim, destroy } = await open();
    sim.faults.add({ operation: "destroy", skip: 1, times: 2, reply: ERROR_REPLIES.badGateway });
    sim.faults.add({ operation: "list", reply: "drop" });
    for (let i = 0; i < 4; i++) await destroy(sim.addRental().id);
    expect(sim.calls.map(({ status }) => status)).toEqual([200, 502, 502, 200]);
    expect(sim.rentals()).toHaveLength(2);
  });

  it("loses the reply to a write that happened", async () => {
    const { sim, destroy } = await open();
    sim.faults.add({ operation: "destroy", reply: "drop", applied: true });
    await expect(destroy(sim.addRental().id)).rejects.toThrow("fetch failed");
    expect(sim.rentals()).toEqual([]);
  });

  it("hangs until the caller gives up", async () => {
    const { sim, destroy } = await open();
    sim.faults.add({ reply: "hang" });
    const caller = new AbortController();
    const pending = destroy(sim.addRental().id, caller.signal);
    await expect.poll(() => sim.calls[0]?.status).toBe("hang");
    caller.abort(new Error("gave up"));
    await expect(pending).rejects.toThrow("gave up");
    expect(sim.rentals()).toHaveLength(1);
  });

  it("holds a call until it is released", async () => {
    const { sim, destroy } = await open();
    let release: (value?: unknown) => void;
    sim.faults.add({ until: new Promise((resolve) => (release = resolve)) });
    const pending = destroy(sim.addRental().id);
    await expect.poll(() => sim.calls).toHaveLength(1);
    expect(sim.rentals()).toHaveLength(1);
    release();
    expect((await pending).status).toBe(200);
    expect(sim.rentals()).toEqual([]);
  });
});
