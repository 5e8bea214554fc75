import { describe, expect, test } from "vitest";
import { parseOffer } from "../../server/vast/replies";
import page from "../fixtures/vast/instances-page.json";
import offers from "../fixtures/vast/offers.json";
import user from "../fixtures/vast/user.json";
import { startClient } from "./support";

async function clientHearing(body) {
  const { client, vast } = await startClient();
  vast.faults.add({ reply: { status: 200, body } });
  return client;
}

const list = async (instances) => (await (await clientHearing({ ...page, instances })).listPage(null)).instances;
const search = async (rows) =>
  (await (await clientHearing({ offers: rows })).search({}, { diskGb: 250, interruptible: false })).flatMap(
    (row) => parseOffer(row, 250) ?? [],
  );
const [RUNNING] = page.instances;

describe("a page of instances", () => {
  test("gives each one's state, price and address", async () => {
    expect(await list(page.instances)).toMatchObject([
      {
        id: 41000001,
        label: "fleet-running",
        status: "running",
        machineId: 7001,
        gpuName: "RTX 4090",
        numGpus: 1,
        location: "Texas, US",
        diskGb: 250,
        dphTotal: 0.4625,
        dphStorage: 0.0625,
        startedAt: 1789992799750,
        gpuUtil: 97,
        gpuTemp: 64,
        hardware: { gpuRamMb: 24564, cpuCores: 32, cudaVersion: 13, reliability: 0.9931 },
        network: { ssh: { host: "203.0.113.11", port: 40022 }, ports: { "22/tcp": 40022, "8080/tcp": 40080 } },
      },
      { status: null, message: null, network: { ssh: { host: "ssh5.vast.example", port: 10004 } } },
      { status: "exited", intendedStatus: "stopped", isBid: false },
      { status: "exited", intendedStatus: "stopped", isBid: true, dphTotal: 0.3125 },
      {
        label: null,
        status: "loading",
        location: "US",
        message: "Error response from daemon: manifest for example/worker:typo not found",
      },
    ]);
  });

  test("keeps none of the secrets that Vast echoes", async () => {
    const echoed = { extra_env: [["KEY", "a-secret-value"]], status_msg: "cannot use a-secret-value" };

    const parsed = JSON.stringify(await list([{ ...RUNNING, ...echoed }]));

    expect(parsed).toContain("cannot use [redacted]");
    for (const secret of ["a-secret-value", RUNNING.onstart, RUNNING.jupyter_token]) {
      expect(parsed).not.toContain(secret);
    }
  });

  test.each([
    [
      { id: "41000001", dph_total: "0.5", cuda_max_good: "12.8" },
      { id: 41000001, dphTotal: 0.5 },
    ],
    [{ public_ipaddr: " 203.0.113.11\n" }, { network: { ip: "203.0.113.11" } }],
    [{ public_ipaddr: "-oProxyCommand=x", ssh_host: "a b" }, { network: { ip: null, ssh: null } }],
    [{ ports: null, image_runtype: "jupyter_proxy ssh_proxy" }, { network: { ssh: { port: 10003 } } }],
    [{ ports: [22, 8080] }, { network: { ssh: { port: 10002 } } }],
    [{ storage_total_cost: undefined }, { dphStorage: 0.0625 }],
    [
      { gpu_util: -1, num_gpus: 1e12, start_date: 1e15 },
      { gpuUtil: null, numGpus: null, startedAt: null },
    ],
    [
      { label: 7, status_msg: {}, actual_status: [] },
      { label: null, message: null, status: null },
    ],
    [{ label: "a\0b" }, { label: "ab" }],
    [{ extra_env: ["A=1", null, [{ toString: 1 }, "x"]] }, { tokenHash: null }],
  ])("reads the odd values %j", async (odd, expected) => {
    expect(await list([{ ...RUNNING, ...odd }])).toMatchObject([expected]);
  });

  test("drops only the rows that have no id", async () => {
    const rows = await list([null, "text", {}, { id: "abc" }, { id: 5 }, RUNNING]);

    expect(rows.map((row) => row.id)).toEqual([5, RUNNING.id]);
  });
});

describe("a search", () => {
  test("gives each offer's machine and price", async () => {
    expect(await search(offers.offers)).toMatchObject([
      { id: 32000021, machineId: 7021, numGpus: 1, dphTotal: 0.4625, dphStorage: 0.0625, maxDiskGb: 812.5 },
      { id: 32000022, numGpus: 2, location: "Sweden, SE", minBid: 0.468, cpuCores: 64, cpuCoresTotal: 128 },
      { id: 32000023, gpuName: "RTX 3090", location: null },
    ]);
  });

  test.each([
    { id: null },
    { machine_id: null },
    { dph_total: null },
    { storage_cost: null, storage_total_cost: null },
  ])("drops an offer with %j, and no other", async (lacking) => {
    const [first, second] = offers.offers;

    expect(await search([{ ...first, ...lacking }, null, second])).toMatchObject([{ id: second.id }]);
  });
});

test.each([
  [{}, 84.21735],
  [{ credit: 0, balance: -0.011 }, -0.011],
  [{ credit: "12.5", balance: null }, 12.5],
])("a user with %j can spend $%d", async (fields, dollars) => {
  const client = await clientHearing({ ...user, ...fields });

  expect(await client.credit()).toMatchObject({ dollars, askedAt: expect.any(Date) });
});
