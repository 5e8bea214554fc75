export type Tone = "neutral" | "accent" | "ok" | "warn" | "danger" | "info" | "violet" | "teal";

/** Sets the text colour; fills and borders take it from there with `bg-current/10` and the like. */
export const TONE_TEXT: Record<Tone, string> = {
  neutral: "text-muted",
  accent: "text-accent",
  ok: "text-ok",
  warn: "text-warn",
  danger: "text-danger",
  info: "text-info",
  violet: "text-violet",
  teal: "text-teal",
};

/** For SVG attributes and inline styles. */
export const toneColor = (tone: Tone) => `var(--color-${tone === "neutral" ? "muted" : tone})`;
