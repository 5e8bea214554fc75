import { expect, test } from "vitest";
import { clearCondition } from "../../../server/store/conditions";
import { SECRET, startAlertingFleet } from "./support";

test("a channel's URL and secret cannot be read back, and are redacted, after a restart too", async () => {
  const fleet = await startAlertingFleet();
  const channel = await fleet.listen();
  channel.reply = "drop";
  await fleet.raise("hold");
  await fleet.deliver();
  const shown = JSON.stringify([
    await fleet.api.mutate("alerts.test", { id: channel.id }),
    await fleet.channels(),
    await fleet.api.mutate("alerts.update", { id: channel.id, name: "Renamed" }),
    await fleet.events(),
  ]);
  expect(shown).toContain("It cannot be reached");
  expect(shown).not.toMatch(new RegExp(`private-path|${SECRET}`));

  const redacted = () => fleet.services.redact(`${channel.url} ${new URL(channel.url).pathname} ${SECRET}`);
  await expect.poll(redacted).toBe("[redacted] [redacted] [redacted]");
  await fleet.restart();
  expect(redacted()).toBe("[redacted] [redacted] [redacted]");
});

test("a redirect is not followed, and a reply's body is not shown", async () => {
  const fleet = await startAlertingFleet();
  const [channel, elsewhere] = [await fleet.listen(), await fleet.listen()];
  channel.reply = { status: 307, headers: { location: elsewhere.url }, body: "private words" };
  expect(await fleet.api.mutate("alerts.test", { id: channel.id })).toEqual({
    delivered: false,
    error: "It answered 307, a redirect, which is not followed; use the final URL",
  });
  expect(elsewhere.tried).toEqual([]);
});

test("an ntfy token does not follow its channel to another server", async () => {
  const fleet = await startAlertingFleet();
  const [{ id, url }, elsewhere] = [await fleet.listen("ntfy", { secret: SECRET }), await fleet.listen()];
  expect(await fleet.api.mutate("alerts.update", { id, url: `${url}2` })).toMatchObject({ hasSecret: true });
  await expect(fleet.api.mutate("alerts.update", { id, url: elsewhere.url })).rejects.toThrow("token again");
  await fleet.api.mutate("alerts.update", { id, url: elsewhere.url, secret: null });
  await fleet.api.mutate("alerts.test", { id });
  expect(elsewhere.taken[0].headers.authorization).toBeUndefined();
});

test("input is taken as pasted, and bad input is named and saves nothing", async () => {
  const fleet = await startAlertingFleet();
  const { url } = await fleet.listen("slack", { name: "Ops" });
  const create = (fields) => fleet.api.mutate("alerts.create", { name: "Other", kind: "slack", url, ...fields });
  for (const [fields, cause] of [
    [{ name: " ops " }, 'already a channel called "ops"'],
    [{ name: "  " }, "name: must not be empty"],
    [{ url: "not a url" }, "url: must be a whole URL"],
    [{ url: url.replace("http", "ftp") }, "url: must be a whole URL"],
    [{ url: url.replace("//", "//user:word@") }, "user name or password"],
    [{ kind: "ntfy", url: new URL(url).origin }, "must include the topic"],
    [{ kind: "email" }, "kind: must be one of slack, discord, ntfy, webhook"],
    [{ kind: "webhook" }, "a webhook needs one"],
    [{ kind: "webhook", secret: "short" }, "16 to 512"],
    [{ muted: ["everything"] }, "muted[0]: must be one of"],
  ]) {
    await expect(create(fields)).rejects.toThrow(cause);
  }
  expect(await fleet.channels()).toHaveLength(1);

  const pasted = await create({ kind: " Discord", url: ` ${url.replace("http", "HTTP")}\n`, kills: "All" });
  expect(pasted).toMatchObject({ kind: "discord", kills: "all" });
  expect(await fleet.api.mutate("alerts.test", { id: pasted.id })).toMatchObject({ delivered: true });
});

test("a viewer sees the channels but cannot change or test them", async () => {
  const fleet = await startAlertingFleet();
  const { id, url } = await fleet.listen();
  const viewer = fleet.as((await fleet.api.mutate("tokens.create", { name: "guest", role: "viewer" })).token);
  expect((await viewer.query("alerts.list")).channels).toHaveLength(1);
  const calls = { create: { name: "Mine", kind: "slack", url }, update: { id }, delete: { id }, test: { id } };
  for (const [name, input] of Object.entries(calls)) {
    await expect(viewer.mutate(`alerts.${name}`, input)).rejects.toMatchObject({ code: "FORBIDDEN" });
  }
  await fleet.api.mutate("alerts.delete", { id });
  await expect(fleet.api.mutate("alerts.test", { id })).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("a failing channel recovers when it takes a message, and not when it is edited", async () => {
  const fleet = await startAlertingFleet();
  const [broken, witness] = [await fleet.listen(), await fleet.listen()];
  broken.reply = { status: 500 };
  await fleet.raise("hold");
  for (let round = 0; round < 4; round++) await fleet.flush(60_000);
  for (const edit of [{ name: "Renamed" }, { url: `${broken.url}2` }, { muted: ["hold", "alerts_failing"] }]) {
    await fleet.api.mutate("alerts.update", { id: broken.id, ...edit });
    await fleet.flush(300_000);
    await fleet.flush();
  }
  expect(witness.heard()).toContain("alerts_failing raised");
  expect(witness.heard()).not.toContain("alerts_failing cleared");

  broken.reply = { status: 200 };
  await fleet.api.mutate("alerts.test", { id: broken.id });
  expect((await fleet.channels())[0]).toMatchObject({ failures: 0, lastError: null });
  await fleet.flush();
  expect(witness.heard().at(-1)).toBe("alerts_failing cleared");
});

test("a channel hears a recovery only if it heard the warning", async () => {
  const fleet = await startAlertingFleet();
  const update = ({ id }, changes) => fleet.api.mutate("alerts.update", { id, ...changes });
  const [toggled, wasOff, wasMuted] = [
    await fleet.listen(),
    await fleet.listen("webhook", { enabled: false }),
    await fleet.listen("webhook", { muted: ["low_credit"] }),
  ];
  await fleet.raise("low_credit");
  await fleet.flush();
  const added = await fleet.listen();
  await update(toggled, { enabled: false });
  for (const channel of [toggled, wasOff]) await update(channel, { enabled: true });
  await update(wasMuted, { muted: [] });
  await clearCondition(fleet.services, { kind: "low_credit" });
  await fleet.flush();
  expect(toggled.heard()).toEqual(["low_credit raised", "low_credit cleared"]);
  expect([added, wasOff, wasMuted].flatMap((channel) => channel.heard())).toEqual([]);

  await fleet.raise("low_credit");
  await fleet.flush();
  await clearCondition(fleet.services, { kind: "low_credit" });
  await fleet.flush();
  expect(added.heard()).toEqual(["low_credit raised", "low_credit cleared"]);
});
