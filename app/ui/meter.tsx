import clsx from "clsx";
import { TONE_TEXT, type Tone } from "./tone";

type MeterProps = { label: string; value: number; max?: number; tone?: Tone; className?: string };

/** Without a `tone` it shows use of a limit: amber from 80%, red when full. */
export function Meter({ label, value, max = 1, tone, className }: MeterProps) {
  const share = max > 0 ? Math.min(1, Math.max(0, value / max)) : Number(value > 0);
  const shownTone = tone ?? (share >= 1 ? "danger" : share >= 0.8 ? "warn" : "accent");
  return (
    // biome-ignore lint/a11y/useSemanticElements: browsers do not style <meter> alike
    <span
      role="meter"
      aria-label={label}
      aria-valuenow={Math.round(share * 100)}
      className={clsx("block h-1 overflow-clip rounded-full bg-fg/10", TONE_TEXT[shownTone], className)}
    >
      <span className="block h-full rounded-full bg-current" style={{ width: `${share * 100}%` }} />
    </span>
  );
}
