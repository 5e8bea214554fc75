import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { ERROR_REPLIES } from "../../server/simulator";
import { LAUNCH, startClient } from "./support";

const REPLIES = {
  ...ERROR_REPLIES,
  dropped: "drop",
  scopeInOtherWords: { status: 403, body: { success: false, msg: "Forbidden" } },
  lapseAsNotFound: { status: 404, body: { error: "not_found", msg: "Session expired. Please log in again." } },
  cutOffJson: { status: 200, body: '{"success":true,"instances":[{"id":1' },
  emptyObject: { status: 200, body: {} },
  jsonServerError: { status: 500, body: { success: false, error: "no_such_instance" } },
};

const OPERATIONS = {
  list: (client) => client.listPage(null),
  show: (client) => client.show(1),
  search: (client) => client.search({}, { diskGb: 8, interruptible: false }),
  create: (client) => client.create(1, async () => LAUNCH),
  destroy: (client) => client.destroy(1),
  bulkDestroy: (client) => client.destroyMany([1, 2]),
  setState: (client) => client.setState(1, "running"),
  user: (client) => client.credit(),
};

const KINDS = {
  auth: "wrongKey404 wrongKey401 noAuth missingScope401 missingScope403 scopeInOtherWords",
  two_factor: "twoFactorNeeded sessionExpired sessionExpired401 lapseAsNotFound",
  throttled: "throttledText throttledThreshold throttledDetail throttledJson throttledRetryAfter",
  refused: "ordinary messageOnly refusedWith200 wrongMethod missingSlash oldOrigin deprecatedList invalidToken",
  unclear: "emptyBody emptyObject cutOffJson badGateway unavailable gatewayTimeout jsonServerError dropped",
};

async function answeredWith(reply, operation) {
  const started = await startClient();
  started.vast.faults.add({ reply: REPLIES[reply] ?? reply, times: Infinity });
  return { ...started, outcome: OPERATIONS[operation](started.client) };
}

describe("every call", () => {
  const cases = Object.entries(KINDS).flatMap(([kind, names]) => names.split(" ").map((name) => [name, kind]));

  test.each(cases)("reads %s as %s", async (name, kind) => {
    const { client, vast } = await startClient();
    vast.faults.add({ reply: REPLIES[name], times: Infinity });

    for (const [operation, call] of Object.entries(OPERATIONS)) {
      await expect(call(client), operation).rejects.toMatchObject({ kind });
    }
    const writes = vast.calls.filter(({ operation }) => /create|destroy|setState/i.test(operation));
    expect(writes.map((call) => call.operation)).toEqual(["create", "destroy", "bulkDestroy", "setState"]);
  });

  test("names the setting to check after a redirect", async () => {
    await expect((await answeredWith("oldOrigin", "list")).outcome).rejects.toThrow(/redirect; check VAST_URL/);
  });

  test("quotes `message` where Vast leaves out `msg`", async () => {
    await expect((await answeredWith("messageOnly", "list")).outcome).rejects.toThrow(/400: Invalid arguments/);
  });
});

test.each([
  ["create", "offerGone400", "offer_gone"],
  ["create", "offerGone404", "offer_gone"],
  ["create", "offerTaken", "offer_gone"],
  ["create", "insufficientCredit", "no_credit"],
  ["create", "tooLong", "refused"],
  ["create", "spendRateLimit", "account_refused"],
  ["create", { status: 429, body: { error: "spend_rate_limit" } }, "account_refused"],
  ["create", { status: 403, body: { msg: "spend_rate_limit" } }, "account_refused"],
  ["create", "gpuConflict", "offer_gone"],
  ["create", "bareRefusal", "unclear"],
  ["search", "quotaJson", "search_quota"],
  ["search", "quotaText", "search_quota"],
  ["search", "quotaNested", "search_quota"],
  ["create", "invalidPrice", "refused"],
  ["create", "noSshKeyForVm", "refused"],
  ["create", { status: 200, body: { success: true } }, "unclear"],
  ["destroy", "badId", "refused"],
  ["setState", "noSuchInstance", "no_such_instance"],
  ["setState", "missingBilling", "no_credit"],
  ["setState", "startQueued", "queued"],
  ["show", { status: 200, body: { instances: { id: 2 } } }, "unclear"],
  ["show", { status: 200, body: { instances: [] } }, "unclear"],
  ["list", { status: 200, body: { success: true, instances: null } }, "unclear"],
  ["user", { status: 200, body: { credit: null } }, "unclear"],
])("%s answered with %j is %s", async (operation, reply, kind) => {
  await expect((await answeredWith(reply, operation)).outcome).rejects.toMatchObject({ kind });
});

test.each(["noSuchInstance", "notFound"])("%s means that the instance is gone", async (reply) => {
  const { client, outcome } = await answeredWith(reply, "destroy");

  await expect(outcome).resolves.toBeUndefined();
  expect((await client.show(1)).instance).toBeNull();
});

test.each([200, 400])("a failed create that names a contract, with status %i, is a rental", async (status) => {
  const { outcome } = await answeredWith({ status, body: { success: false, new_contract: 456 } }, "create");

  await expect(outcome).resolves.toEqual({ vastId: 456, started: false });
});

test("a create asks for an error rather than a stopped instance", async () => {
  const { client, vast } = await startClient();

  const { vastId } = await client.create(vast.addOffer().id, async () => LAUNCH);

  expect(vast.rental(vastId).body).toMatchObject({ client_id: "me", cancel_unavail: true });
});

test("an SSH key that is attached already is no error, but another refusal is", async () => {
  const { client, vast } = await startClient();
  const { id } = vast.addRental();

  await client.attachSshKey(id, "ssh-ed25519 AAAA");
  await expect(client.attachSshKey(id, "ssh-ed25519 AAAA")).resolves.toBeUndefined();
  await expect(client.attachSshKey(id, "no key")).rejects.toMatchObject({ kind: "refused" });
});

describe("a throttled read", () => {
  test.each([
    ["names no wait", ERROR_REPLIES.throttledText, null],
    ["has a Retry-After", ERROR_REPLIES.throttledRetryAfter, 10_000],
    ["names its wait in the body", { status: 429, body: { retry_after: 2.5 } }, 2_500],
    ["asks for a day", { status: 429, headers: { "retry-after": "86400" } }, 300_000],
  ])("that %s backs off, and is repeated", async (_, reply, waitMs) => {
    const { client, vast, backOffs } = await startClient();
    vast.faults.add({ reply });

    expect((await client.listPage(null)).instances).toEqual([]);
    expect(backOffs).toEqual([waitMs]);
  });
});

test("a call that Vast never answers times out, even if garbage is collected meanwhile", async () => {
  const { client, vast } = await startClient();
  vast.faults.add({ operation: "destroy", reply: "hang" });
  const destroying = client.destroy(vast.addRental().id);
  await expect.poll(() => vast.calls.length).toBe(1);
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  await expect(destroying).rejects.toMatchObject({ kind: "unclear", message: "Vast gave no answer within 8 s" });
});
