import { LIMIT_NAMES } from "@/app/_instance/limits";
import { LIMIT_WORDS, type Limits } from "@/server/store/shapes/limits";

const LIMITS = Object.fromEntries(LIMIT_NAMES.map((name) => [`limits.${name}`, LIMIT_WORDS[name].label]));

/** The editor's word for each field, by its path in the saved input. */
export const LABELS = {
  ...(LIMITS as Record<`limits.${keyof Limits}`, string>),
  name: "Name",
  image: "Image",
  launch: "Launch",
  unit: "Unit of work",
  diskGb: "Disk",
  dataGb: "Data to download",
  filter: "Filter",
  maxCostPerUnit: "Max cost per unit",
  minRate: "Minimum rate",
  bid: "Bid",
  budget: "Budget",
  "commands.setup": "Setup command",
  "commands.benchmark": "Benchmark command",
  "commands.run": "Run command",
  taskSlots: "Tasks at a time",
  onstart: "Start-up script",
  "health.port": "HTTP port",
  "health.path": "Path",
  "health.intervalSeconds": "Check every",
  "health.failures": "Failures in a row",
  "health.command": "Health command",
  env: "Environment",
  deadlines: "Deadlines",
  ports: "Open ports",
  statusUrl: "Status URL",
  selfStopMinutes: "Self-stop after",
  "registry.server": "Registry",
  "registry.username": "Username",
  "registry.password": "Password or token",
};

const UNITS: Record<string, string> = {
  ...Object.fromEntries(LIMIT_NAMES.map((name) => [`limits.${name}`, LIMIT_WORDS[name].unit])),
  diskGb: "GB",
  dataGb: "GB",
  maxCostPerUnit: "$",
  bid: "$/h",
  budget: "$",
  "health.intervalSeconds": "s",
  selfStopMinutes: "min",
};

/** `work` is the workload's unit of work, as typed. */
export function unitOf(name: string, work: string): string {
  if (name === "minRate") return `${work.trim() || "units"}/h`;
  return name.startsWith("deadlines.") ? "min" : (UNITS[name] ?? "");
}
