type Maybe = number | null | undefined;
type Moment = string | number | Date;

/** Stands for a value that is not known. */
export const NONE = "–";

const formats = new Map<number, Intl.NumberFormat>();

export function formatNumber(value: Maybe, decimals = 0): string {
  if (value == null || !Number.isFinite(value)) return NONE;
  let format = formats.get(decimals);
  if (!format) {
    format = new Intl.NumberFormat("en-US", {
      minimumFractionDigits: decimals,
      maximumFractionDigits: decimals,
      signDisplay: "negative",
    });
    formats.set(decimals, format);
  }
  return format.format(value);
}

const withUnit = (text: string, unit: string) => (text === NONE ? NONE : text + unit);

export function formatMoney(dollars: Maybe, decimals = 2): string {
  const text = formatNumber(dollars, decimals);
  return text === NONE ? NONE : text.replace(/^-?/, (sign) => `${sign}$`);
}

/** "$0.452/h". Single machines differ by tenths of a cent; totals pass 2 decimals. */
export const formatDph = (dph: Maybe, decimals = 3) => withUnit(formatMoney(dph, decimals), "/h");

/** "42.5/h", or "42.5 proofs/h" with a unit. */
export const formatRate = (rate: Maybe, unit?: string | null) =>
  withUnit(formatNumber(rate, rate && rate >= 1000 ? 0 : 1), unit ? ` ${unit}/h` : "/h");

/** "$0.0081", with more decimals when the unit is so cheap that four would show nothing. */
export function formatCostPerUnit(cost: Maybe): string {
  if (!cost || cost < 0) return formatMoney(cost, 4);
  return formatMoney(cost, cost >= 1 ? 2 : Math.min(10, Math.max(4, 1 - Math.floor(Math.log10(cost)))));
}

/** Takes a fraction: 0.5 is "50%". */
export const formatPercent = (fraction: Maybe, decimals = 0) =>
  withUnit(formatNumber(fraction == null ? null : fraction * 100, decimals), "%");

/** The two largest parts: "45s", "3m 20s", "2h 5m", "3d 4h". */
export function formatDuration(seconds: Maybe): string {
  if (seconds == null || !Number.isFinite(seconds)) return NONE;
  const total = Math.max(0, Math.floor(seconds));
  const pair = (large: number, largeUnit: string, small: number, smallUnit: string) => {
    const rest = Math.floor((total % large) / small);
    return `${Math.floor(total / large)}${largeUnit}${rest ? ` ${rest}${smallUnit}` : ""}`;
  };
  if (total < 60) return `${total}s`;
  if (total < 3600) return pair(60, "m", 1, "s");
  if (total < 86_400) return pair(3600, "h", 60, "m");
  return pair(86_400, "d", 3600, "h");
}

/** A task may take less than a second. */
export const formatTaskTime = (seconds: Maybe) =>
  seconds != null && seconds < 10 ? `${formatNumber(seconds, 1)}s` : formatDuration(seconds);

export function formatBytes(bytes: Maybe): string {
  if (bytes == null || !Number.isFinite(bytes)) return NONE;
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const value = bytes / 1024 ** power;
  return `${formatNumber(value, power > 0 && value < 100 ? 1 : 0)} ${units[power]}`;
}

/** "just now", "5m ago", "in 3h 20m". Time that is left keeps its minutes, since "in 1h" may be nearly two. */
export function formatRelative(at: Moment, now: number): string {
  const seconds = (now - new Date(at).getTime()) / 1000;
  if (Math.abs(seconds) < 5) return "just now";
  if (seconds > 0) return `${formatDuration(seconds).split(" ")[0]} ago`;
  return `in ${formatDuration(seconds < -600 ? Math.floor(-seconds / 60) * 60 : -seconds)}`;
}

const dateTime = new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

/** In the browser's time zone. */
export const formatDateTime = (at: Moment) => dateTime.format(new Date(at));

const timeOfDay = new Intl.DateTimeFormat("en-US", { timeStyle: "medium", hourCycle: "h23" });

export const formatTimeOfDay = (at: Moment) => timeOfDay.format(new Date(at));

export const capitalize = (text: string) => text.replace(/^./, (first) => first.toUpperCase());

/** "1 instance", "3 instances". */
export const plural = (count: number, noun: string, nouns = `${noun}s`) =>
  `${formatNumber(count)} ${count === 1 ? noun : nouns}`;

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** For a chart's axis: "0.45", "120", "1.5K". */
export const formatTick = (value: number) => compact.format(value);

/** "24 GB", from a value that is `per` times as large. */
export const formatAmount = (value: Maybe, unit: string, per = 1) =>
  withUnit(formatNumber(value && value / per), ` ${unit}`);
