import { expect, test } from "vitest";
import { DAY, SECOND } from "../../server/lib/clock";
import { readCharges } from "../../server/vast/charges";
import { awaitUpload } from "../../server/vast/container-log";
import { createBody } from "../../server/vast/create-body";
import { DEFAULT_QUERY, parseFilter } from "../../server/vast/filter/parse";
import exchanges from "../fixtures/vast/exchanges.json";
import { startClient } from "./support";

/** What leaves for Vast while `act` runs. */
async function requestsOf(act) {
  const sent = [];
  const started = await startClient({}, (url, init) => {
    const query = Object.fromEntries([...url.searchParams].map(([name, value]) => [name, JSON.parse(value)]));
    sent.push({
      method: init.method,
      path: url.pathname,
      body: init.body && JSON.parse(init.body),
      ...(url.search && { query }),
    });
    expect(init.headers.authorization).toBe(`Bearer ${started.vast.apiKey}`);
    return fetch(url, init);
  });
  started.vast.addOffer({ id: 123 });
  for (const id of [5, 6]) started.vast.addRental({ id });
  await act(started.client, started);
  return sent;
}

test("a search is the CLI's, but for its order and a limit", async () => {
  const sent = await requestsOf((client) =>
    client.search(parseFilter("num_gpus=1", DEFAULT_QUERY), { diskGb: 5, interruptible: false }),
  );

  const { search } = exchanges;
  expect(sent).toEqual([{ ...search, body: { ...search.body, order: [["dph_total", "asc"]], limit: 512 } }]);
});

test("a create is the CLI's, without its unset options, and is refused rather than left unstarted", async () => {
  const container = {
    image: "ubuntu:24.04",
    diskGb: 250,
    label: "fleet-a1",
    launch: "ssh",
    script: "bash /root/run.sh",
  };
  const body = createBody({ ...container, env: { A: "1", B: "x y=z", "-h": "box" }, ports: ["8080/tcp", "9000/udp"] });

  const sent = await requestsOf((client) => client.create(123, async () => body));

  const { create } = exchanges;
  const set = Object.entries(create.body).filter(([, value]) => value);
  const expected = { ...Object.fromEntries(set), price: null, image_login: null, cancel_unavail: true };
  expect(sent).toEqual([{ ...create, body: expected }]);
});

const ORDERS = {
  stop: (client) => client.setState(5, "stopped"),
  start: (client) => client.setState(5, "running"),
  destroy: (client) => client.destroy(5),
  bulkDestroy: (client) => client.destroyMany([5, 6]),
  sshKey: (client) => client.attachSshKey(5, "ssh-ed25519 AAAA"),
  logs: (client, { vast, clock }) => awaitUpload({ vast: client, config: { vast }, clock }, 5, SECOND),
};

test.each(Object.entries(exchanges.orders))("the request for a %s is the CLI's", async (name, request) => {
  expect(await requestsOf(ORDERS[name])).toEqual([request]);
});

test("reads go to the documented routes, each with its closing slash", async () => {
  const start = Date.parse("2026-03-01") / SECOND;

  const sent = await requestsOf(async (client) => {
    await client.listPage(null, { label: { in: ["a", "b"] } });
    await client.show(5);
    await client.credit();
    await readCharges(client, "2026-03-01");
  });

  const list = { limit: 25, order_by: [{ col: "id", dir: "asc" }], select_filters: { label: { in: ["a", "b"] } } };
  const day = { gte: start, lte: start + DAY / SECOND - 1 };
  expect(sent).toEqual([
    { method: "GET", path: "/api/v1/instances/", query: list },
    { method: "GET", path: "/api/v0/instances/5/" },
    { method: "GET", path: "/api/v0/users/current/" },
    {
      method: "GET",
      path: "/api/v0/charges/",
      query: { limit: 500, select_filters: { day, type: { in: ["instance"] } } },
    },
  ]);
});
