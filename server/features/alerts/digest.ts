import { plural } from "../../lib/text";
import type { Alert } from "./alert";

/** Within Discord's 2,000 characters and ntfy's 4,096 bytes, with room for the last line. */
const MAX_BYTES = 1_800;
/** So that a storm of one kind leaves room for the others. */
const LINES_OF_A_KIND = 5;
const URGENCY = ["critical", "warning", "cleared", "info"] as const;
const SIGNS = { critical: "🔴", warning: "🟠", cleared: "🟢", info: "⚪" };

/** How a chat service marks text up. */
export interface Markup {
  /** Makes any text harmless: no mention, no disguised link. */
  escape(text: string): string;
  /** `label` is already escaped. */
  heading(label: string, link: string | null): string;
}

export const urgencyOf = ({ status, severity }: Alert) => (status === "cleared" ? status : severity);

/** What a person needs of a batch: the last word on each subject, the most urgent first. */
export function digest(alerts: Alert[]): Alert[] {
  const latest = new Map<string, Alert>();
  for (const alert of alerts) {
    const earlier = latest.get(alert.key);
    // One that came and went within the batch still says what it was.
    const message = alert.status === "cleared" ? (earlier?.message ?? "") : alert.message;
    const status = alert.status === "reminder" && earlier?.status === "raised" ? "raised" : alert.status;
    latest.set(alert.key, { ...alert, message, status });
  }
  return [...latest.values()].sort((a, b) => URGENCY.indexOf(urgencyOf(a)) - URGENCY.indexOf(urgencyOf(b)));
}

export function titleOf({ status, title }: Alert): string {
  if (status === "cleared") return `Recovered: ${title}`;
  return status === "reminder" ? `Still: ${title}` : title;
}

/** Takes a digest. The first of each kind gets its line before the second of any. */
export function writeDigest(alerts: Alert[], markup: Markup): string {
  const seen = new Map<string, number>();
  const ranked = alerts.map((alert) => {
    const rank = seen.get(titleOf(alert)) ?? 0;
    seen.set(titleOf(alert), rank + 1);
    return { alert, rank };
  });

  const lines = new Map<Alert, string>();
  let bytes = 0;
  for (const { alert } of ranked.filter(({ rank }) => rank < LINES_OF_A_KIND).sort((a, b) => a.rank - b.rank)) {
    const line = lineOf(alert, markup);
    bytes += Buffer.byteLength(line) + 1;
    if (bytes > MAX_BYTES && lines.size > 0) break;
    lines.set(alert, line);
  }
  const more = alerts.length - lines.size;
  const rest = more > 0 ? [`And ${plural(more, "more alert")}: see the Activity page.`] : [];
  return [...alerts.flatMap((alert) => lines.get(alert) ?? []), ...rest].join("\n");
}

function lineOf(alert: Alert, markup: Markup): string {
  const subject = [alert.instanceId && `#${alert.instanceId}`, alert.workload].filter(Boolean).join(", ");
  const label = subject ? `${titleOf(alert)} (${subject})` : titleOf(alert);
  const heading = `${SIGNS[urgencyOf(alert)]} ${markup.heading(markup.escape(label), alert.link)}`;
  return alert.message ? `${heading} ${markup.escape(alert.message)}` : heading;
}
