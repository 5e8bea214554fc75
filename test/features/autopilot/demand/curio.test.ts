import postgres from "postgres";
import { describe, expect, it, onTestFinished } from "vitest";
import { WORKLOAD as workload } from "../../../support/fleet";
import { freePort } from "../../../support/ports";
import { createPostgresDatabase, POSTGRES_URL } from "../../../support/postgres";
import { startAutopilot } from "../scaler/support";

const TABLES = `
  create schema curio;
  create table curio.harmony_machines (id int primary key, host_and_port text, last_contact timestamptz, unschedulable bool);
  create table curio.harmony_task (id serial primary key, name varchar(16), owner_id int, posted_time timestamptz default now());
  insert into curio.harmony_machines values (1, 'a:1', now(), false), (2, 'b:1', now() - interval '6 minutes', false);
  insert into curio.harmony_task (name, owner_id) values
    ('PSProve', null), ('PoRep', null), ('UpdateProve', 1), ('PSProve', 2), ('PSProve', 99), ('WdPost', null), ('SDR', 1)`;

async function startWithCurio() {
  const { url, drop } = await createPostgresDatabase();
  const curio = postgres(url, { max: 1 });
  onTestFinished(() => curio.end().then(drop));
  await curio.unsafe(TABLES);
  const fleet = await startAutopilot({ offers: 0 });
  const configure = (more) => fleet.api.mutate("demand.configure", { workload, source: "curio", ...more });
  const poll = () => fleet.runJob("curio").then(() => fleet.api.query("demand.get", { workload }));
  const withPassword = new URL(url);
  withPassword.password ||= "curio-secret";
  return {
    fleet,
    curio,
    configure,
    poll,
    url: withPassword,
    password: withPassword.password,
    saved: await configure({ curioUrl: withPassword.href }),
  };
}

describe.skipIf(!POSTGRES_URL)("demand read from Curio", () => {
  it("counts proving tasks, and takes a silent or vanished owner's as queued", async () => {
    const { curio, configure, poll, saved } = await startWithCurio();
    expect(saved.status).toBe("unknown");
    expect(await poll()).toMatchObject({ queued: 4, running: 1, status: "workers_dead" });
    await configure({ taskNames: ["WdPost"] });
    expect(await poll()).toMatchObject({ queued: 1, running: 0 });
    await curio`delete from curio.harmony_task`;
    expect(await poll()).toMatchObject({ queued: 0, running: 0, status: "idle" });
  });

  it.each([
    "sslmode=disable&load_balance=true&search_path=curio",
    "sslmode=prefer&load_balance=false&fallback_to_topology_keys_only=true",
    "load_balance=any&topology_keys=aws.us-east-1.*:1&yb_servers_refresh_interval=0&failed_host_reconnect_delay_secs=5",
    "pool_max_conns=9&pool_max_conn_lifetime=1h&default_query_exec_mode=exec&statement_cache_capacity=0&target_session_attrs=any",
  ])("opens a URL of Curio's own, with a host that is down and %s", async (parameters) => {
    const { configure, poll, url } = await startWithCurio();
    const hosts = `127.0.0.1:${await freePort()},${url.host}`;
    await configure({ curioUrl: `postgresql://${url.username}:${url.password}@${hosts}${url.pathname}?${parameters}` });
    expect(await poll()).toMatchObject({ queued: 4, running: 1, error: null });
  });

  it("turns unknown, with the cause, when the database cannot be read", async () => {
    const { fleet, curio, poll } = await startWithCurio();
    await poll();
    await curio`drop table curio.harmony_task`;
    await fleet.pass(320);
    expect(await poll()).toMatchObject({
      status: "unknown",
      queued: 4,
      error: expect.stringMatching(/harmony_task.*does not exist/),
    });
  });

  it("cannot write, even if reading a table would", async () => {
    const { curio, poll } = await startWithCurio();
    await curio.unsafe(`
      create sequence counter;
      alter table curio.harmony_task rename to tasks;
      create view curio.harmony_task as select * from curio.tasks where nextval('counter') > 0`);
    expect((await poll()).error).toMatch(/read-only transaction/);
  });

  it("never shows the URL, and takes no pushed report meanwhile", async () => {
    const { fleet, poll, saved, password } = await startWithCurio();
    expect(JSON.stringify([saved, await poll(), await fleet.scaler(), await fleet.events()])).not.toContain(password);
    await expect(fleet.demand(0)).rejects.toMatchObject({ code: "CONFLICT" });
  });
});

it("refuses a Curio source without a usable URL", async () => {
  const { api } = await startAutopilot({ offers: 0 });
  for (const curioUrl of [
    undefined,
    "",
    "localhost:5433",
    "https://example.com",
    "postgres://",
    "postgres://a:1,:x/db",
  ]) {
    await expect(api.mutate("demand.configure", { workload, source: "curio", curioUrl })).rejects.toThrow(/curioUrl/);
  }
});
