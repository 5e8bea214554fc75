import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../../server/lib/clock";
import { clearCondition } from "../../../server/store/conditions";
import { appendEvent, exclusively } from "../../../server/store/events/append";
import { MONITOR } from "../../../server/store/shapes/events";
import { SECRET, startAlertingFleet } from "./support";

const logKills = (fleet, count, reason = "No heartbeat") =>
  exclusively(fleet.services, async (locked) => {
    for (let instanceId = 1; instanceId <= count; instanceId++) {
      const kill = { instanceId, workload: "render", from: "running", to: "killed", code: "silent", reason };
      await appendEvent(locked, MONITOR, { type: "transition", ...kill });
    }
  });

describe("delivery", () => {
  test("is retried with growing waits across a restart, and then happens once", async () => {
    const fleet = await startAlertingFleet();
    const channel = await fleet.listen();
    channel.reply = "drop";
    await fleet.raise("hold");
    const tries = [];
    for (const seconds of [0, 4, 1, 9, 1]) {
      await fleet.flush(seconds * SECOND);
      tries.push(channel.tried.length);
    }
    expect(tries).toEqual([1, 1, 2, 2, 3]);

    await fleet.restart();
    channel.reply = { status: 204 };
    await fleet.flush(20 * SECOND);
    await fleet.flush();
    await fleet.flush();
    expect(channel.heard()).toEqual(["hold raised", "alerts_failing raised", "alerts_failing cleared"]);
  });

  test("waits as long as a 429 asks", async () => {
    const fleet = await startAlertingFleet();
    const channel = await fleet.listen("discord");
    channel.reply = { status: 429, headers: { "retry-after": "60" } };
    await fleet.raise("hold");
    await fleet.deliver();
    channel.reply = { status: 204 };
    await fleet.flush(59 * SECOND);
    expect(channel.taken).toHaveLength(0);
    await fleet.flush(SECOND);
    expect(channel.taken).toHaveLength(1);
  });

  test("goes on to other channels while one hangs, and a shutdown loses nothing", async () => {
    const fleet = await startAlertingFleet();
    const [hung, sound] = [await fleet.listen(), await fleet.listen()];
    const dispatch = () => fleet.runJob("deliver alerts");
    hung.reply = "hang";
    await fleet.raise("hold");
    await dispatch();
    await expect.poll(async () => (await fleet.channels())[1].lastSentAt).not.toBeNull();
    await fleet.raise("low_credit");
    fleet.clock.advance(MINUTE);
    await expect.poll(() => dispatch().then(sound.heard)).toEqual(["hold raised", "low_credit raised"]);

    await fleet.restart();
    hung.reply = { status: 200 };
    await fleet.flush();
    expect(hung.heard()).toEqual(["hold raised", "low_credit raised"]);
  });

  test("that keeps failing is told to the other channels, and a mended URL gets what was missed", async () => {
    const fleet = await startAlertingFleet();
    const [broken, other] = [await fleet.listen("webhook", { name: "Pager" }), await fleet.listen()];
    broken.reply = { status: 404 };
    await fleet.raise("hold");
    for (let tries = 0; tries < 4; tries++) await fleet.flush();
    expect(other.alerts()[1]).toMatchObject({ message: expect.stringContaining('"Pager": It answered 404') });
    expect(await fleet.conditions()).toContain("alerts_failing");

    broken.reply = { status: 200 };
    await fleet.api.mutate("alerts.update", { id: broken.id, url: `${broken.url}-mended` });
    await fleet.deliver();
    expect(broken.heard()[0]).toBe("hold raised");
    expect(await fleet.conditions()).not.toContain("alerts_failing");
  });

  test("leaves out what came before a channel, while it was off, or is muted", async () => {
    const fleet = await startAlertingFleet();
    await fleet.raise("hold");
    const channel = await fleet.listen("webhook", { muted: ["cap_reached"] });
    await fleet.raise("cap_reached");
    await fleet.flush();
    await fleet.api.mutate("alerts.update", { id: channel.id, enabled: false });
    await fleet.raise("orphaned");
    await fleet.flush();
    await fleet.api.mutate("alerts.update", { id: channel.id, enabled: true });
    await fleet.raise("low_credit");
    await fleet.flush();
    expect(channel.heard()).toEqual(["low_credit raised"]);
  });

  test("includes no kills, failures only, or all, as the channel asks", async () => {
    const fleet = await startAlertingFleet();
    const channels = [];
    for (const kills of [undefined, "failures", "all"]) channels.push(await fleet.listen("webhook", { kills }));
    const ordered = await fleet.run();
    await fleet.api.mutate("instances.kill", { id: ordered.id });
    const slow = await fleet.rent({}, { minRate: 40 });
    await slow.report("register");
    await slow.report("paramsDone");
    await slow.report("benchDone", { rate: 1 });
    await fleet.deliver();
    const told = channels.map((channel) => channel.alerts().map(({ instanceId }) => instanceId));
    expect(told).toEqual([[], [slow.id], [ordered.id, slow.id]]);
  });
});

describe("a storm", () => {
  test("is one chat message that leads with what is critical, and reaches a webhook whole", async () => {
    const fleet = await startAlertingFleet();
    const [chat, webhook] = [
      await fleet.listen("discord", { kills: "all" }),
      await fleet.listen("webhook", { kills: "all" }),
    ];
    await fleet.raise("low_credit");
    await fleet.deliver();
    await logKills(fleet, 1_050, "*".repeat(1_000));
    await fleet.raise("hold");
    await fleet.deliver();
    expect(chat.taken).toHaveLength(1);

    await fleet.flush();
    const { content } = JSON.parse(chat.taken[1].body);
    expect(content.length).toBeLessThanOrEqual(2_000);
    expect(content).toMatch(/^🔴 \*\*\[Kills are on hold.*\n.*Instance killed \(#1, render\).*\nAnd 1049 more alerts/);

    for (let posts = 0; posts < 12; posts++) await fleet.deliver();
    expect(chat.taken).toHaveLength(2);
    expect(new Set(webhook.alerts().map(({ seq }) => seq)).size).toBe(1_052);
    expect(webhook.alerts()).toHaveLength(1_052);
  });

  test("of one condition coming and going shows how it ended, and what it was", async () => {
    const fleet = await startAlertingFleet();
    const chat = await fleet.listen("ntfy");
    for (let flaps = 0; flaps < 3; flaps++) {
      await fleet.raise("cap_reached", "The fleet is full.");
      await clearCondition(fleet.services, { kind: "cap_reached" });
    }
    await fleet.deliver();
    expect(chat.taken.map(({ body }) => body)).toEqual(["🟢 Recovered: A cap is reached. The fleet is full."]);
  });
});

describe("messages", () => {
  test("cannot be made to ping, forge a line or disguise a link by a worker's text", async () => {
    const fleet = await startAlertingFleet();
    const [slack, discord, ntfy] = [
      await fleet.listen("slack", { kills: "all" }),
      await fleet.listen("discord", { kills: "all" }),
      await fleet.listen("ntfy", { kills: "all", secret: "tk_an_ntfy_access_token" }),
    ];
    await logKills(fleet, 1, "<!channel> @everyone <@1>\r\nPriority: 5 [a](b) & é");
    await fleet.deliver();
    const link = `${fleet.url}/instances/1`;
    expect(JSON.parse(slack.taken[0].body).text).toBe(
      `⚪ *<${link}|Instance killed (#1, render)>* &lt;!channel&gt; @\u200beveryone &lt;@\u200b1&gt; Priority: 5 [a](b) &amp; é`,
    );
    expect(JSON.parse(discord.taken[0].body)).toMatchObject({
      content: `⚪ **[Instance killed (#1, render)](<${link}>)** \\<!channel> @\u200beveryone \\<@\u200b1> Priority: 5 \\[a\\](b) & é`,
      allowed_mentions: { parse: [] },
    });
    expect(ntfy.taken[0].headers).toMatchObject({
      title: "vast-manager: Instance killed",
      priority: "default",
      click: link,
      authorization: "Bearer tk_an_ntfy_access_token",
    });
  });

  test("to a webhook are signed over the time and the body", async () => {
    const fleet = await startAlertingFleet();
    const channel = await fleet.listen();
    expect(await fleet.api.mutate("alerts.test", { id: channel.id })).toEqual({ delivered: true, error: null });
    const [{ headers, body }] = channel.taken;
    const seconds = fleet.clock.now().getTime() / 1000;
    expect(headers).toMatchObject({
      "x-vast-manager-timestamp": String(seconds),
      "x-vast-manager-signature": `sha256=${createHmac("sha256", SECRET).update(`${seconds}.${body}`).digest("hex")}`,
    });
  });
});

test("the end of a batch is told once, with a link to it, unless it is muted", async () => {
  const fleet = await startAlertingFleet();
  const [channel, deaf] = [await fleet.listen(), await fleet.listen("webhook", { muted: ["batch_ended"] })];
  await fleet.api.mutate("tasks.submit", { workload: "render", tasks: [{ command: "true" }] });
  await fleet.api.mutate("tasks.cancel", { batchId: 1 });
  await fleet.runJob("tasks");
  await fleet.runJob("tasks");
  await fleet.flush();
  expect(channel.alerts()).toMatchObject([
    { kind: "batch_ended", message: expect.stringContaining("1 cancelled"), link: `${fleet.url}/tasks?batch=1` },
  ]);
  expect(deaf.alerts()).toEqual([]);
});
