import { describe, expect, onTestFinished, test } from "vitest";
import { startSimulator } from "../../server/simulator";
import { connectDashboard } from "../support/client";
import { createPostgresDatabase, POSTGRES_URL } from "../support/postgres";
import { liveEnvironment, startManagerProcess } from "../support/process";
import { linkTo } from "./link";

const health = ({ url }) => fetch(`${url}/healthz`).then(async (reply) => [reply.status, await reply.json()]);
const leads = async (replica) => (await health(replica))[1].leader;

/** Two real processes on one database, started together, with a dashboard on the follower. */
async function startReplicas() {
  const [vast, database] = [await startSimulator({ machines: 0 }), await createPostgresDatabase()];
  onTestFinished(() => vast.close().then(database.drop));
  const replicas = await Promise.all(
    [1, 2].map(async () => {
      const link = await linkTo(database.url);
      const env = liveEnvironment(vast, { DATABASE_URL: link.url });
      return { link, token: env.ADMIN_TOKEN, ...(await startManagerProcess(env)) };
    }),
  );
  const leading = await Promise.all(replicas.map(leads));
  expect(leading.filter(Boolean)).toHaveLength(1);
  const [leader, follower] = leading[0] ? replicas : replicas.reverse();

  await leader.api.mutate("workloads.save", { name: "job", image: "example/job" });
  const dashboard = await connectDashboard(follower.url, { token: follower.token, after: 0 });
  onTestFinished(() => void dashboard.socket.close());
  await expect.poll(() => dashboard.events.length).toBeGreaterThan(0);

  async function rentThrough({ api }) {
    const { id } = await api.mutate("deploy.create", { offerId: vast.addOffer().id, workload: "job" });
    await expect.poll(async () => (await api.query("instances.get", { id })).state).toBe("loading");
    return id;
  }
  const expectNoEventLost = async () => {
    const { events } = await follower.api.query("events.list");
    await expect.poll(() => dashboard.events.slice(0, events.length)).toEqual(events);
  };
  return { vast, leader, follower, rentThrough, expectNoEventLost };
}

describe.skipIf(!POSTGRES_URL)("two replicas", () => {
  test("share one cap and one event log, and the follower takes over when the leader is killed", async () => {
    const { vast, leader, follower, rentThrough, expectNoEventLost } = await startReplicas();
    const id = await rentThrough(follower);

    await leader.api.mutate("settings.update", { maxInstances: 4 });
    const deployThrough = ({ api }) => api.mutate("deploy.create", { offerId: vast.addOffer().id, workload: "job" });
    const rush = await Promise.allSettled(Array(6).fill([leader, follower]).flat().map(deployThrough));
    expect(rush.filter(({ status }) => status === "fulfilled")).toHaveLength(3);
    await expect.poll(() => vast.rentals().length).toBe(4);

    await leader.stop("SIGKILL");
    await follower.api.mutate("instances.kill", { id });
    await expect.poll(() => vast.rentals().length).toBe(3);
    expect(await leads(follower)).toBe(true);
    expect(vast.history()).toHaveLength(4);
    await expectNoEventLost();
  });

  test("a leader whose connection goes silent stops calling Vast before the other starts", async () => {
    const { vast, leader, follower, rentThrough } = await startReplicas();
    leader.link.silence();

    await expect.poll(() => leads(follower)).toBe(true);
    expect(await health(leader)).toEqual([
      503,
      { ok: false, leader: false, error: expect.stringContaining("database") },
    ]);
    await expect(leader.api.query("settings.get")).rejects.toThrow(/database does not answer/);
    leader.link.restore();
    await expect.poll(() => leader.api.query("settings.get").catch(() => null)).not.toBeNull();
    await expect
      .poll(async () => (await follower.api.query("fleet.status")).conditions)
      .toMatchObject([{ kind: "database_outage" }]);
    await rentThrough(leader);
    expect([await leads(leader), vast.history().length]).toEqual([false, 1]);
  });

  test("both ride out a database outage", async () => {
    const { leader, follower, rentThrough, expectNoEventLost } = await startReplicas();
    for (const { link } of [leader, follower]) link.cut();
    await expect.poll(() => leads(leader)).toBe(false);

    for (const { link } of [leader, follower]) link.restore();
    for (const { api } of [leader, follower])
      await expect.poll(() => api.query("settings.get").catch(() => null)).not.toBeNull();
    await rentThrough(leader);
    expect([await leads(leader), await leads(follower)].sort()).toEqual([false, true]);
    await expectNoEventLost();
  });
});
