import { readPasted } from "./command";
import { countryCode } from "./countries";
import { BOOLEAN_FIELDS, SCALED_FIELDS, TEXT_FIELDS } from "./fields";
import { likelyGpuNames, vastGpuName } from "./gpus";
import { satisfies } from "./match";
import { type Constraints, DEFAULT_QUERY, FilterError, type Operator, parseFilter, type Scalar } from "./parse";

const MAX_HINTS = 10;

const SYMBOLS: Record<Operator, string> = {
  eq: "=",
  neq: "!=",
  gt: ">",
  gte: ">=",
  lt: "<",
  lte: "<=",
  in: " in ",
  notin: " notin ",
};

interface UnitSlip {
  unit: string;
  /** The value in the right unit, or null if it is believable as it stands. */
  meant: (value: number) => number | null;
}

const megabytesFrom = (least: number): UnitSlip => ({
  unit: "is in GB",
  meant: (value) =>
    value < least ? null : value % 1024 === 0 && value % 1000 ? value / 1024 : Math.floor(value / 1000),
});
const PERCENT: UnitSlip = {
  unit: "runs from 0 to 1",
  meant: (value) => (value > 1 && value <= 100 ? value / 100 : null),
};

const UNIT_SLIPS: Record<string, UnitSlip> = {
  gpu_ram: megabytesFrom(1_000),
  gpu_total_ram: megabytesFrom(4_000),
  cpu_ram: megabytesFrom(4_000),
  disk_space: megabytesFrom(50_000),
  duration: { unit: "is in days", meant: (value) => (value >= 3_600 ? value / 86_400 : null) },
  reliability: PERCENT,
  reliability2: PERCENT,
  gpu_frac: PERCENT,
  compute_cap: {
    unit: "is the compute capability times 100",
    meant: (value) => (value <= 0 || value >= 200 ? null : value * (value < 20 ? 100 : 10)),
  },
  cuda_max_good: {
    unit: "is a version such as 12.4",
    meant: (value) => (value >= 100 && value < 200 ? value / 10 : null),
  },
};

/** Measured amounts, which hardly ever equal a round number, and the bound that `=` most likely stands for. */
const MEASURED: Record<string, Operator> = {
  gpu_ram: "gte",
  gpu_total_ram: "gte",
  cpu_ram: "gte",
  disk_space: "gte",
  duration: "gte",
  inet_down: "gte",
  inet_up: "gte",
  reliability: "gte",
  dph_total: "lte",
};

const ARCHITECTURES = new Map([
  ["x86 64", "amd64"],
  ["x86", "amd64"],
  ["x64", "amd64"],
  ["aarch64", "arm64"],
  ["arm", "arm64"],
]);

/**
 * Where a filter is valid but unlikely to do what its writer meant, one sentence or two for each place. A filter that
 * does not parse has its error, and no hints.
 */
export function filterHints(text: string): string[] {
  try {
    const hints = Object.entries(parseFilter(text, DEFAULT_QUERY)).flatMap(([field, constraints]) => [
      ...termsOf(constraints).map(([operator, value]) => valueHint(field, operator, value)),
      contradictionHint(field, constraints),
    ]);
    return [...new Set([...hints.filter((hint) => hint !== null), ...readPasted(text).unused])].slice(0, MAX_HINTS);
  } catch (error) {
    if (error instanceof FilterError) return [];
    throw error;
  }
}

const entriesOf = (constraints: Constraints) => Object.entries(constraints) as [Operator, Scalar | Scalar[]][];
const termsOf = (constraints: Constraints) =>
  entriesOf(constraints).flatMap(([operator, values]) => [values].flat().map((value) => [operator, value] as const));

function valueHint(field: string, operator: Operator, value: Scalar): string | null {
  if (value === null) return null;
  const text = String(value);
  if (field === "id") return "Vast finds no offer by id. Did you mean ask_contract_id, or machine_id?";
  if (field === "gpu_name") return gpuHint(text);
  if (field === "geolocation") return countryHint(text);
  if (field === "cpu_arch") {
    const meant = ARCHITECTURES.get(text.toLowerCase());
    return meant ? `Vast's cpu_arch is amd64 or arm64. Did you mean ${meant}?` : null;
  }
  if (TEXT_FIELDS.includes(field)) return null;
  if (BOOLEAN_FIELDS.includes(field)) {
    return /^(true|false|0|1)$/i.test(text) ? null : `${field} is true or false, not "${text}".`;
  }
  if (Number.isNaN(Number(text))) return `${field} is a number, not "${text}".`;
  return numberHint(field, operator, Number(text) / (SCALED_FIELDS.get(field)?.factor ?? 1));
}

function gpuHint(name: string): string | null {
  if (vastGpuName(name)) return null;
  const likely = likelyGpuNames(name);
  return likely.length > 0
    ? `Vast matches a GPU's whole name, and "${name}" is not a known one. Did you mean ${either(likely)}?`
    : `"${name}" is not a known GPU name. It matches only if Vast spells it exactly so.`;
}

const either = (names: string[]) => new Intl.ListFormat("en-GB", { type: "disjunction" }).format(names);

function countryHint(place: string): string | null {
  const code = countryCode(place);
  if (code === place) return null;
  const advice = code ? `Did you mean ${code}?` : "Name each country, as in geolocation in [DE,FR].";
  return `geolocation is a country's two-letter code, which "${place}" is not. ${advice}`;
}

function numberHint(field: string, operator: Operator, value: number): string | null {
  const slip = UNIT_SLIPS[field];
  const meant = slip?.meant(value) ?? null;
  const bound = operator === "eq" ? MEASURED[field] : undefined;
  const question = (to: Operator, amount: number) => `Did you mean ${field}${SYMBOLS[to]}${Number(amount.toFixed(4))}?`;

  if (meant !== null) return `${field} ${slip?.unit}. ${question(bound ?? operator, meant)}`;
  if (field === "gpu_ram" && Number.isInteger(value) && (operator === "eq" || operator === "lte")) {
    const fix = operator === "eq" ? question("gte", value) : question("lt", Math.ceil(value * 1.025));
    return `Vast lists a card's memory exactly, such as 24.564 for a 24 GB card. ${fix}`;
  }
  if (bound && field !== "gpu_ram") return `${field} is rarely exactly ${value}. ${question(bound, value)}`;
  return null;
}

function contradictionHint(field: string, constraints: Constraints): string | null {
  const { eq, gt, gte, lt, lte } = constraints;
  const [lower, upper] = [gt ?? gte, lt ?? lte].map((bound) => (bound === undefined ? Number.NaN : Number(bound)));
  const candidates = [eq === undefined ? (constraints.in ?? []) : eq].flat();
  const impossible =
    candidates.length > 0
      ? !candidates.some((value) => entriesOf(constraints).every(([operator, to]) => satisfies(value, operator, to)))
      : Number(lower) > Number(upper) || (lower === upper && (gt ?? lt) !== undefined);
  if (!impossible) return null;
  const preset = DEFAULT_QUERY[field]?.eq;
  return preset !== undefined && preset === eq
    ? `Every search starts with ${field}=${preset}, which this contradicts. Did you mean ${field}=${!preset}?`
    : `The clauses on ${field} contradict each other, so no offer can pass. All clauses must hold.`;
}
