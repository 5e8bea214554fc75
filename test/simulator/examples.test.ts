import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../server/lib/clock";
import exchanges from "../fixtures/vast/exchanges.json";
import page from "../fixtures/vast/instances-page.json";
import market from "../fixtures/vast/offers.json";
import user from "../fixtures/vast/user.json";
import { openSimulator } from "./support";

// Every expected value here comes from the fixtures, and none from the simulator.

const EXAMPLES_MADE_AT = 1_790_000_000 * SECOND;
/** What a host chooses. All else in a row has to be worked out by the simulator. */
const OF_THE_HOST = `machine_id host_id num_gpus gpu_name gpu_ram gpu_frac compute_cap cuda_max_good driver_version cpu_name
  cpu_cores cpu_cores_effective cpu_ram disk_bw inet_up inet_down inet_up_cost inet_down_cost public_ipaddr static_ip
  direct_port_count geolocation reliability2 verification min_bid dph_base storage_cost dlperf total_flops end_date`;
/** Ids, times and readings, of which only the type can agree. */
const ANY_VALUE = `id start_date gpu_util gpu_temp vmem_usage cpu_util mem_usage mem_limit disk_usage inet_up_billed
  inet_down_billed direct_port_start direct_port_end ssh_port HostPort jupyter_token bundle_id score`.split(/\s+/);

const hostsPart = (row) => Object.fromEntries(OF_THE_HOST.split(/\s+/).map((field) => [field, row[field]]));

/** The example, as something to match a reply with. */
function like(example, field = "") {
  if (example === null || example === -1) return example;
  if (ANY_VALUE.includes(field)) return expect.toSatisfy((value) => typeof value === typeof example && value !== -1);
  if (typeof example === "number") return expect.closeTo(example, 6);
  if (typeof example !== "object") return example;
  if (Array.isArray(example)) return example.map((each) => like(each));
  return Object.fromEntries(Object.entries(example).map(([name, value]) => [name, like(value, name)]));
}

async function open(options = {}) {
  const opened = await openSimulator(options);
  opened.clock.advance(EXAMPLES_MADE_AT - 10 * MINUTE - opened.clock.now().getTime());
  const send = ({ method, path, body }, changes = {}) => opened.call(method, path.slice(4), { ...body, ...changes });
  return { ...opened, send };
}

test("the list gives the example page, when its five rentals are made and meet their fates", async () => {
  const { sim, clock, create, list, setState } = await open({
    bootSeconds: 60,
    quirks: { brokenImages: ["example/worker:typo"] },
  });
  const [running, fresh, stopped, outbid, unpulled] = page.instances;
  async function rent(row) {
    const { label, image_uuid: image, onstart, image_runtype: runtype, disk_space: disk } = row;
    const body = { label, image, onstart, runtype, disk, env: Object.fromEntries(row.extra_env) };
    const offer = sim.addOffer({ ...hostsPart(row), ...(row.is_bid && { dph_base: running.dph_base }) });
    return (await create(offer.id, { ...body, price: row.is_bid ? row.dph_base : null })).body.new_contract;
  }
  const ids = [await rent(running), await rent(stopped), await rent(outbid), await rent(unpulled)];
  clock.advance(9 * MINUTE);
  await setState(ids[1], "stopped");
  sim.outbid(ids[2]);
  clock.advance(MINUTE);
  await rent(fresh);

  const { instances, ...envelope } = await list();

  expect({ ...envelope, instances: page.instances }).toEqual(page);
  for (const [index, example] of [running, stopped, outbid, unpulled, fresh].entries()) {
    // Vast leaves `ports` out, null or empty alike.
    const withPorts = (row) => ({ ...row, ports: row.ports ?? {} });
    expect(withPorts(instances[index]), example.label).toMatchObject(like(withPorts(example)));
    expect(Object.keys(withPorts(instances[index]).ports)).toEqual(Object.keys(withPorts(example).ports));
  }
});

test("a search gives the example offers", async () => {
  const { sim, clock, search } = await open();
  for (const row of market.offers) sim.addOffer({ ...hostsPart(row), id: row.id, disk_space: row.disk_space });
  clock.advance(10 * MINUTE);

  const offers = await search({ allocated_storage: 250 });

  expect(offers.toSorted((a, b) => a.id - b.id)).toMatchObject(like(market.offers));
});

test("the account has every field of the example user, with its type", async () => {
  const { body } = await (await open({ credit: user.credit })).get("/v0/users/current/");

  const types = (row) => Object.fromEntries(Object.keys(user).map((field) => [field, typeof row[field]]));
  expect(types(body)).toEqual(types(user));
  expect(body).toMatchObject({ credit: user.credit, balance: user.balance, balance_threshold: user.balance_threshold });
});

describe("the requests of Vast's own CLI", () => {
  test("find an offer, and rent it", async () => {
    const { sim, send, show } = await open();
    for (const num_gpus of [1, 2]) sim.addOffer({ id: 122 + num_gpus, num_gpus });

    expect((await send(exchanges.search)).body.offers).toMatchObject([{ id: 123 }]);
    const { body } = await send(exchanges.create);

    expect(body).toEqual({
      success: true,
      new_contract: expect.any(Number),
      instance_api_key: expect.stringMatching(/^[0-9a-f]{64}$/),
    });
    const { label, onstart, env } = exchanges.create.body;
    expect(await show(body.new_contract)).toMatchObject({ label, onstart, extra_env: Object.entries(env) });
  });

  test.each(Object.entries(exchanges.orders))("are taken for a %s", async (_, order) => {
    const { sim, send } = await open();
    for (const id of [5, 6]) sim.addRental({ id });

    expect(await send(order)).toMatchObject({ status: 200, body: { success: true } });
  });
});

const CAUSES = {
  "no key": ({ call }) => call("GET", "/v1/instances/", undefined, ""),
  "a wrong key": ({ call }) => call("GET", "/v1/instances/", undefined, "wrong"),
  "the old list": ({ get }) => get("/v0/instances/"),
  "a garbled page token": ({ get }) => get("/v1/instances/", { after_token: "garbage" }),
  "a filter on a computed column": ({ get }) => get("/v1/instances/", { select_filters: { num_gpus: { eq: 1 } } }),
  "an unknown instance": ({ get }) => get("/v0/instances/5/"),
  "a destroy of what is gone": ({ send }) => send(exchanges.orders.destroy),
  "an offer that is gone": ({ create }) => create(999),
  "an offer that is taken": ({ create }) => create(123).then(() => create(123)),
  "a label that is too long": ({ send }) => send(exchanges.create, { label: "x".repeat(257) }),
  "no credit"({ sim, send }) {
    sim.setCredit(0);
    return send(exchanges.create);
  },
  "a start with the GPUs taken"({ sim, send }) {
    sim.takeGpus(sim.addRental({ id: 5, actual_status: "exited" }).id);
    return send(exchanges.orders.start);
  },
  "an answer to no price increase": ({ call }) =>
    call("PUT", "/v0/instances/accept-price-increase/", { pending_price_increase_id: 1 }),
};

test.each(Object.entries(exchanges.outcomes))("%s gets Vast's answer", async (cause, { says = "", ...expected }) => {
  const opened = await open();
  opened.sim.addOffer({ id: 123 });

  const reply = await CAUSES[cause](opened);

  expect(reply).toMatchObject(expected);
  expect(JSON.stringify(reply.body)).toContain(says);
});
