import type { ChannelKind, KillAlerts } from "@/server/store/shapes/channel-kinds";

export const KIND_TEXTS: Record<ChannelKind, { label: string; urlLabel: string; urlHint: string }> = {
  slack: {
    label: "Slack",
    urlLabel: "Webhook URL",
    urlHint: "In Slack: your app, Incoming Webhooks, Add New Webhook.",
  },
  discord: { label: "Discord", urlLabel: "Webhook URL", urlHint: "In Discord: Edit Channel, Integrations, Webhooks." },
  ntfy: {
    label: "ntfy",
    urlLabel: "Topic URL",
    urlHint: "The server and a topic that is hard to guess: https://ntfy.sh/your-topic.",
  },
  webhook: { label: "Webhook", urlLabel: "URL", urlHint: "It receives signed JSON by POST." },
};

export const KILL_LABELS: Record<KillAlerts, string> = {
  none: "No kills",
  failures: "Kills that nobody asked for",
  all: "Every kill",
};
