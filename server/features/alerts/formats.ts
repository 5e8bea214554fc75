import { createHmac } from "node:crypto";
import { SECOND } from "../../lib/clock";
import type { ChannelKind } from "../../store/shapes/channel-kinds";
import type { Alert } from "./alert";
import { digest, type Markup, titleOf, urgencyOf, writeDigest } from "./digest";

interface Sender {
  secret: string | null;
  demo: boolean;
  now: Date;
}
type Format = (alerts: Alert[], sender: Sender) => { headers: Record<string, string>; body: string };

const JSON_TYPE = { "content-type": "application/json" };
const DISCORD_SUPPRESS_EMBEDS = 4;
const NTFY_PRIORITIES = { critical: "urgent", warning: "high", cleared: "default", info: "default" };

/** A zero-width space keeps `@channel` from being a mention, on services that copy Slack's or Discord's API too. */
const withoutMentions = (text: string) => text.replaceAll("@", "@\u200b");

const SLACK: Markup = {
  escape: (text) => withoutMentions(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
  heading: (label, link) => (link ? `*<${link}|${label}>*` : `*${label}*`),
};
const DISCORD: Markup = {
  escape: (text) => withoutMentions(text).replace(/[\\*_~`|<[\]]/g, "\\$&"),
  heading: (label, link) => (link ? `**[${label}](<${link}>)**` : `**${label}**`),
};
const PLAIN: Markup = { escape: (text) => text, heading: (label) => `${label}.` };

const demoMark = (demo: boolean) => (demo ? "(Demo) " : "");

export const FORMATS: Record<ChannelKind, Format> = {
  slack(alerts, { demo }) {
    const text = demoMark(demo) + writeDigest(digest(alerts), SLACK);
    return { headers: JSON_TYPE, body: JSON.stringify({ text, unfurl_links: false, unfurl_media: false }) };
  },

  discord(alerts, { demo }) {
    const content = demoMark(demo) + writeDigest(digest(alerts), DISCORD);
    const message = { content, allowed_mentions: { parse: [] }, flags: DISCORD_SUPPRESS_EMBEDS };
    return { headers: JSON_TYPE, body: JSON.stringify(message) };
  },

  /** Only our own words go in the headers. */
  ntfy(alerts, { demo, secret }) {
    const shown = digest(alerts);
    const first = shown[0] as Alert;
    const headers = {
      "content-type": "text/plain; charset=utf-8",
      title: `${demoMark(demo)}vast-manager: ${shown.length > 1 ? `${shown.length} alerts` : titleOf(first)}`,
      priority: NTFY_PRIORITIES[urgencyOf(first)],
      ...(first.link && { click: first.link }),
      ...(secret && { authorization: `Bearer ${secret}` }),
    };
    return { headers, body: writeDigest(shown, PLAIN) };
  },

  webhook(alerts, { demo, secret, now }) {
    const body = JSON.stringify({ source: "vast-manager", demo, alerts });
    const timestamp = String(Math.floor(now.getTime() / SECOND));
    const signature = createHmac("sha256", secret ?? "")
      .update(`${timestamp}.${body}`)
      .digest("hex");
    return {
      headers: {
        ...JSON_TYPE,
        "x-vast-manager-timestamp": timestamp,
        "x-vast-manager-signature": `sha256=${signature}`,
      },
      body,
    };
  },
};
