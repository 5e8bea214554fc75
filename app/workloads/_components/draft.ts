import { z } from "zod";
import { filterProblem } from "@/app/_filter/filter-controls";
import { LIMIT_NAMES } from "@/app/_instance/limits";
import { capitalize } from "@/app/_lib/format";
import { numberText, readNumber } from "@/app/_lib/number-text";
import type { Inputs, Workload } from "@/app/_lib/trpc";
import { healthTiming, onstartProblem, workloadInput } from "@/server/core/workloads/schema";
import { type Limits, limitsSchema } from "@/server/store/shapes/limits";
import { DEFAULT_DEADLINES, type Deadlines } from "@/server/store/shapes/states";
import { unitOf } from "./labels";

type SaveInput = Inputs["workloads"]["save"];
/** A stored workload, or a preset. */
export type Start = Partial<Workload> | Partial<SaveInput>;

/** `env.NAME` for a saved variable, and `env.+1` for a new one. */
export type VariableKey = `env.${string}`;

export interface Variable {
  /** Its field in the draft. */
  key: VariableKey;
  name: string;
  value: string;
  secret: boolean;
  /** Its secret value is on the server. Left empty, the value stays as it is. */
  stored: boolean;
}

export const PHASES = Object.keys(DEFAULT_DEADLINES) as (keyof Deadlines)[];
const NUMBERS = [
  "diskGb",
  "dataGb",
  "minRate",
  "maxCostPerUnit",
  "bid",
  "selfStopMinutes",
  "budget",
  "taskSlots",
] as const;
const HEALTH_NUMBERS = ["port", "intervalSeconds", "failures"] as const;
const MINUTES = z.number().min(0.01).max(43_200);

type NumberName =
  | (typeof NUMBERS)[number]
  | `deadlines.${keyof Deadlines}`
  | `limits.${keyof Limits}`
  | `health.${(typeof HEALTH_NUMBERS)[number]}`;

function textsOf(start: Start) {
  const minutes = (seconds?: number) => numberText(seconds && Number((seconds / 60).toFixed(3)));
  const numbers = Object.fromEntries([
    ...NUMBERS.map((name) => [name, numberText(start[name])]),
    ...PHASES.map((phase) => [`deadlines.${phase}`, minutes(start.deadlines?.[phase])]),
    ...LIMIT_NAMES.map((name) => [`limits.${name}`, numberText(start.limits?.[name])]),
    ...HEALTH_NUMBERS.map((name) => [`health.${name}`, String(start.health?.[name] ?? "")]),
  ]) as Record<NumberName, string>;
  return {
    ...numbers,
    name: start.name ?? "",
    image: start.image ?? "",
    unit: start.unit ?? "",
    filter: start.filter ?? "",
    onstart: start.onstart ?? "",
    statusUrl: start.statusUrl ?? "",
    ports: start.ports?.join(", ") ?? "",
    "commands.setup": start.commands?.setup ?? "",
    "commands.benchmark": start.commands?.benchmark ?? "",
    "commands.run": start.commands?.run ?? "",
    "health.command": start.health?.command ?? "",
    "health.path": start.health?.path ?? "",
    "registry.server": start.registry?.server ?? "",
    "registry.username": start.registry?.username ?? "",
    "registry.password": "",
  };
}

/** Each is named by its path in the saved input, so that the schema's complaints find their field. */
export type TextName = keyof ReturnType<typeof textsOf>;
/** Each variable is a field of its own, so that two people's edits merge. A removed one is undefined. */
export type Draft = Record<TextName, string> & { launch: Workload["launch"] } & Record<
    VariableKey,
    Variable | undefined
  >;
/** By field. */
export type Errors = Record<string, string>;

export function toDraft(start: Start): Draft {
  const variables = Object.entries(start.env ?? {}).map(([name, value]): [VariableKey, Variable] => {
    const key = `env.${name}` as const;
    return [key, { key, name, value: value ?? "", secret: !start.plainEnv?.includes(name), stored: value === null }];
  });
  return { ...Object.fromEntries(variables), ...textsOf(start), launch: start.launch ?? "ssh" } as Draft;
}

export const variablesOf = (draft: Draft) => Object.values(draft).filter((field) => typeof field === "object");

function readVariables(variables: Variable[], errors: Errors) {
  const env = new Map<string, string | null>();
  const plainEnv: string[] = [];
  for (const { key, name: typed, value, secret, stored } of variables) {
    const name = typed.trim();
    if (!name && !value) continue;
    const keeps = stored && value.trim() === "";
    const problem = workloadInput.shape.plainEnv.safeParse([name]).error?.issues[0]?.message;
    if (problem) errors[key] = capitalize(problem);
    else if (env.has(name)) errors[key] = `${name} is set twice`;
    else if (keeps && !secret) errors[key] = "Enter the value again to make it readable";
    else {
      env.set(name, keeps ? null : value);
      if (!secret) plainEnv.push(name);
    }
  }
  return { env: Object.fromEntries(env), plainEnv };
}

/** The draft as `workloads.save` takes it, checked with the server's own schema. */
export function readDraft(draft: Draft): { input: SaveInput; errors: Errors } {
  const errors: Errors = {};
  function number(name: TextName, schema: z.ZodType) {
    const { value, error } = readNumber(draft[name], schema, unitOf(name, draft.unit));
    if (error) errors[name] = error;
    return value;
  }
  const optional = (name: (typeof NUMBERS)[number]) => number(name, workloadInput.shape[name]) ?? null;
  const deadlines = PHASES.flatMap((phase) => {
    const minutes = number(`deadlines.${phase}`, MINUTES);
    return minutes === undefined ? [] : [[phase, Math.round(minutes * 60)]];
  });
  const commands = (["setup", "benchmark", "run"] as const).map((name) => [name, draft[`commands.${name}`]] as const);
  const limits = LIMIT_NAMES.map((name) => [name, number(`limits.${name}`, limitsSchema.shape[name]) ?? null]);
  const check = {
    command: draft["health.command"].trim() || undefined,
    port: draft["health.port"].trim() || undefined,
    path: draft["health.path"].trim() || undefined,
  };
  const { intervalSeconds, failures } = healthTiming;
  const timing = {
    intervalSeconds: number("health.intervalSeconds", intervalSeconds),
    failures: number("health.failures", failures),
  };
  const login = {
    server: draft["registry.server"],
    username: draft["registry.username"],
    password: draft["registry.password"] || null,
  };

  const input: SaveInput = {
    name: draft.name.trim(),
    image: draft.image,
    unit: draft.unit.trim() || "units",
    filter: draft.filter.trim(),
    diskGb: optional("diskGb") ?? undefined,
    dataGb: optional("dataGb") ?? 0,
    minRate: optional("minRate"),
    maxCostPerUnit: optional("maxCostPerUnit"),
    bid: optional("bid"),
    selfStopMinutes: optional("selfStopMinutes"),
    budget: optional("budget"),
    taskSlots: optional("taskSlots") ?? 1,
    limits: Object.fromEntries(limits),
    health: Object.values(check).some(Boolean) ? { ...check, ...timing } : null,
    launch: draft.launch,
    onstart: draft.onstart,
    statusUrl: draft.statusUrl.trim() || null,
    ports: draft.ports
      .replace(/\s*\/\s*/g, "/")
      .split(/[\s,;]+/)
      .filter(Boolean),
    commands: Object.fromEntries(commands.filter(([, script]) => script.trim())),
    deadlines: Object.fromEntries(deadlines),
    registry: login.username.trim() || login.password ? login : null,
    ...readVariables(variablesOf(draft), errors),
  };

  for (const name of ["name", "image", "diskGb"] as const) if (!draft[name].trim()) errors[name] = "This is needed";
  const longScript = onstartProblem(draft.launch, draft.onstart);
  if (longScript) errors.onstart = capitalize(longScript);
  const badFilter = filterProblem(draft.filter);
  if (badFilter) errors.filter = badFilter;
  for (const { path, message } of workloadInput.safeParse(input).error?.issues ?? []) {
    const variable = path[0] === "env" && variablesOf(draft).find(({ name }) => name.trim() === path[1]);
    const field = variable ? variable.key : path.filter((part) => typeof part === "string").join(".");
    errors[field === "health" ? "health.port" : field] ??= capitalize(message);
  }
  return { input, errors };
}
