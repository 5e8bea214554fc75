import { createTRPCClient, httpBatchLink, TRPCClientError } from "@trpc/client";
import { expect, test } from "vitest";
import { sendOrders } from "../../app/_instance/send-orders";
import { call } from "../../app/_lib/call";
import { sendDeploys } from "../../app/offers/_components/send-deploys";
import { MINUTE } from "../../server/lib/clock";
import { ADMIN_TOKEN, startFleet, WORKLOAD } from "../support/fleet";

/** The pages' client, on a link that loses the replies to its first calls. */
function clientOf(fleet, repliesLost = 0) {
  let calls = 0;
  async function lossy(url, init) {
    const reply = await call(url, init);
    if (calls++ < repliesLost) throw new TypeError("Failed to fetch");
    return reply;
  }
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  return createTRPCClient({ links: [httpBatchLink({ url: `${fleet.url}/api/trpc`, headers, fetch: lossy })] });
}

async function shownOrders(fleet, count) {
  const offerIds = Array.from({ length: count }, () => fleet.vast.addOffer({ dph_base: 0.164, storage_cost: 0 }).id);
  const { offers } = await fleet.api.query("offers.review", { workload: WORKLOAD, offerIds });
  return offers.map(({ id, dphTotal }) => ({
    workload: WORKLOAD,
    offerId: id,
    maxPrice: dphTotal,
    requestId: `r${id}`,
  }));
}

async function deploy(client, orders) {
  const outcomes = new Map();
  await sendDeploys(client, orders, (outcome) => outcomes.set(outcome.order.offerId, outcome));
  return [...outcomes.values()];
}

test("a deploy tells a risen price and a gone offer from other refusals", async () => {
  const fleet = await startFleet();
  const orders = await shownOrders(fleet, 3);
  const [dearer, gone, taken] = orders.map(({ offerId }) => offerId);
  fleet.vast.reprice(dearer, 0.9);
  fleet.vast.removeOffer(gone);
  await fleet.api.mutate("deploy.create", { workload: WORKLOAD, offerId: taken });
  fleet.clock.advance(MINUTE);

  const outcomes = await deploy(clientOf(fleet), orders);
  expect(outcomes).toMatchObject([
    { status: "dearer", price: 0.9, message: expect.stringContaining("from $0.164/h to $0.900/h") },
    { status: "gone" },
    { status: "refused", message: expect.stringContaining("taken") },
  ]);
  const accepted = { ...orders[0], maxPrice: outcomes[0].price };
  expect(await deploy(clientOf(fleet), [accepted])).toMatchObject([{ status: "saved" }]);
});

test("a deploy whose reply is lost is asked for again, never called failed, and saved once", async () => {
  const fleet = await startFleet();
  const orders = await shownOrders(fleet, 2);
  expect(await deploy(clientOf(fleet, 2), orders)).toMatchObject([{ status: "unanswered" }, { status: "unanswered" }]);
  const failures = [
    new Error("lost"),
    TRPCClientError.from({ error: { message: "down", code: -32603, data: { code: "SERVICE_UNAVAILABLE" } } }),
  ];
  const failing = { deploy: { create: { mutate: () => Promise.reject(failures.shift()) } } };
  expect(await deploy(failing, orders.slice(1))).toMatchObject([{ status: "unanswered" }]);
  // They were sent together, so either may have been saved first.
  const saved = (await deploy(clientOf(fleet, 1), orders)).map(({ instanceId }) => fleet.instance(instanceId));
  expect(await Promise.all(saved)).toMatchObject(orders.map(({ offerId }) => ({ offerId })));
  expect(await fleet.states()).toHaveLength(2);
});

test("a bulk order goes on after a refusal, and accounts for all that it did not send", async () => {
  const fleet = await startFleet();
  const ids = (await fleet.runMany(3)).map(({ id }) => id);
  const kill = (client, ids, stop = new AbortController().signal) =>
    sendOrders(ids, (id) => client.instances.kill.mutate({ id }), stop);

  expect(await kill(clientOf(fleet), ids, AbortSignal.abort())).toHaveLength(3);
  expect(await kill(clientOf(fleet, 1), ids)).toMatchObject([{}, { message: "Not sent." }, { message: "Not sent." }]);
  expect((await fleet.states()).sort()).toEqual(["killed", "running", "running"]);
  expect(await kill(clientOf(fleet), [999, ...ids])).toMatchObject([{ id: 999 }]);
  expect(await fleet.states()).toEqual(["killed", "killed", "killed"]);
});
