import { expect, test } from "vitest";
import { parseExpiry } from "../../../server/api/auth/expiry";
import { createToken, ensureOperatorToken, revokeToken } from "../../../server/api/auth/tokens";
import { HOUR, MINUTE } from "../../../server/lib/clock";
import { SYSTEM } from "../../../server/store";
import { tokens } from "../../../server/store/schema";
import { connectDashboard } from "../../support/client";
import { startFleet, WORKLOAD } from "../../support/fleet";
import { get } from "../two-teams";

const NOW = new Date("2026-03-02T12:00:00Z");

test("an end is read as people write it", () => {
  const read = (text) => parseExpiry(text, NOW).toISOString();
  for (const text of [
    "2026-03-04",
    "2026-03-04t00:00z",
    "2026-03-04 00:00 UTC",
    "2026-03-04T02:00:00.000+0200",
    "36h",
    "1.5 Days",
  ]) {
    expect(read(text), text).toBe("2026-03-04T00:00:00.000Z");
  }
  for (const text of ["", "soon", "2026-02-30", "04/03/2026", "3 months", "-1d", "2026-03-04T25:00"]) {
    expect(() => read(text), text).toThrow("expiresAt: must be a date");
  }
  for (const text of ["0d", "2026-03-02"]) expect(() => read(text), text).toThrow("must be in the future");
});

test("at its end a token loses its calls, cookies, links and sockets, and frees its name", async () => {
  const fleet = await startFleet();
  const create = (client, more) => client.mutate("tokens.create", { name: "guest", role: "operator", ...more });
  const { token, expiresAt } = await create(fleet.api, { expiresAt: " 1H " });
  expect(expiresAt).toBe("2026-03-02T13:00:00.000Z");
  const guest = fleet.as(token);
  for (const later of [undefined, null, "61m"]) {
    await expect(create(guest, { name: "heir", expiresAt: later })).rejects.toThrow(`must be ${expiresAt} or earlier`);
  }
  await create(guest, { name: "heir", expiresAt });
  await expect(create(fleet.api)).rejects.toMatchObject({ code: "CONFLICT" });

  const signIn = () => fetch(`${fleet.url}/auth/sign-in`, { method: "POST", body: JSON.stringify({ token }) });
  const cookie = (await signIn()).headers.get("set-cookie").split(";")[0];
  const byCookie = () => fetch(`${fleet.url}/api/trpc/auth.session`, { headers: { cookie } });
  const sockets = [
    await fleet.dashboard({ token }),
    await connectDashboard(fleet.url, {}, { extraHeaders: { cookie } }),
  ];
  const lasting = await fleet.dashboard();
  fleet.clock.advance(HOUR - 1);
  const link = await guest.mutate("auth.signInLink");
  expect(link.expiresAt).toBe(expiresAt);
  expect((await byCookie()).status).toBe(200);
  expect(sockets.map(({ socket }) => socket.connected)).toEqual([true, true]);

  fleet.clock.advance(1);
  await fleet.api.mutate("workloads.save", { name: "too late", image: "example/late:1" });
  const expired = `This token expired at ${expiresAt}`;
  await expect(guest.query("fleet.status")).rejects.toMatchObject({
    code: "UNAUTHORIZED",
    message: expect.stringContaining(expired),
  });
  await expect(fleet.dashboard({ token })).rejects.toMatchObject({
    message: expect.stringContaining(expired),
    data: { signInRequired: true },
  });
  for (const reply of [await byCookie(), await signIn()])
    expect([reply.status, await reply.text()]).toEqual([401, expect.stringContaining(expired)]);
  expect(await get(fleet, "/metrics", token)).toEqual({ status: 401, text: expect.stringContaining(expired) });
  const followed = await fetch(fleet.url + link.path, { redirect: "manual", headers: { cookie } });
  expect(followed.headers.get("location")).toBe("/sign-in?expired");
  await expect.poll(() => sockets.map(({ socket }) => socket.connected)).toEqual([false, false]);
  await expect.poll(() => JSON.stringify(lasting.events)).toContain("too late");
  expect(JSON.stringify(sockets.map(({ events }) => events))).not.toContain("too late");

  // With no event to prompt it.
  const quiet = await fleet.dashboard({ token: (await create(fleet.api, { expiresAt: "1m" })).token });
  await fleet.services.feed.catchUp();
  fleet.clock.advance(MINUTE);
  await expect.poll(() => quiet.socket.connected).toBe(false);
  expect((await fleet.api.query("tokens.list")).tokens.map((each) => each.expired)).toEqual([false, true, true, true]);
});

test("a token that ends or is limited is never taken for the operator's last way in", async () => {
  const { services } = await startFleet();
  await services.db.delete(tokens);
  const guests = [
    await createToken(services, SYSTEM, { name: "brief", role: "operator", expiresAt: "30d" }),
    await createToken(services, SYSTEM, { name: "narrow", role: "operator", workloads: [WORKLOAD] }),
  ];
  const admin = await ensureOperatorToken(services, undefined);
  expect(admin.madeNow).toBeDefined();
  await expect(revokeToken(services, SYSTEM, admin.id)).rejects.toThrow("last operator token");
  for (const { id } of guests) await revokeToken(services, SYSTEM, id);
});
