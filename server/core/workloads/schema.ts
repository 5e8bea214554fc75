import { z } from "zod";
import { variableName as anyVariableName, plainText } from "../../lib/inputs";
import { versionFields } from "../../lib/versions";
import { limitsInput } from "../../store/shapes/limits";
import { TASK_LIMITS } from "../../store/shapes/tasks";

/** Vast's limits on what a create may carry. */
export const VAST_LIMITS = { image: 1024, onstart: 16_384, env: 32_768, ports: 64, smallestDiskGb: 8 };
/** Left for the variables that the manager adds, and for the ports, which travel as variables too. */
const ENV_RESERVE = 3_072;
export const MAX_ENV_LENGTH = VAST_LIMITS.env - ENV_RESERVE;

/** With the `args` launch, a script shares Vast's limit with the entrypoint that runs it. */
const MAX_ARGS_ONSTART = VAST_LIMITS.onstart - 512;

/** Why this launch cannot take this script, or null if it can. */
export function onstartProblem(launch: WorkloadInput["launch"], onstart: string | null | undefined): string | null {
  const fits = launch !== "args" || new TextEncoder().encode(onstart ?? "").length <= MAX_ARGS_ONSTART;
  return fits ? null : `is over ${MAX_ARGS_ONSTART} bytes, the most that Vast takes with the args launch`;
}

export const workloadName = z
  .string()
  .trim()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,63}$/u,
    "must be 1 to 64 letters, digits, spaces, dots, dashes or underscores",
  );

export const diskGb = z.number().min(VAST_LIMITS.smallestDiskGb).max(100_000);
export const rate = z.number().min(0).max(1e15);
export const bid = z.number().min(0.001).max(128);

const variableName = anyVariableName.refine(
  (name) => !/^(VAST_MANAGER_(URL|TOKEN|VAST_URL|SELF_STOP_SECONDS|END_AT)|MIN_RATE)$/.test(name),
  "the manager sets this variable itself",
);
const seconds = z
  .number()
  .min(1)
  .max(30 * 86_400);
/** A script pasted from Windows would end every line with a stray character. */
const script = plainText(VAST_LIMITS.onstart).transform((text) => text.replaceAll("\r\n", "\n"));

const PORT_FORMAT = "must be a port from 1 to 65535, such as 8080 or 9000/udp";
const port = z
  .union([z.number(), z.string().max(32)], PORT_FORMAT)
  .transform((given) => /^\s*(?<number>\d+)\s*(\/\s*(?<protocol>tcp|udp))?\s*$/i.exec(String(given))?.groups)
  .refine((parts) => Number(parts?.number) >= 1 && Number(parts?.number) <= 65_535, PORT_FORMAT)
  .transform((parts) => `${Number(parts?.number)}/${parts?.protocol?.toLowerCase() ?? "tcp"}`);

/** Vast takes a login as one string of `docker login` arguments, so each part must stay a single word. */
const loginWord = (max: number) =>
  z
    .string()
    .trim()
    .max(max)
    .regex(/^[!-~]+$/, "must be printable characters with no spaces");
const registryLogin = z.strictObject({
  /** The image's registry, if left out. */
  server: z
    .string()
    .trim()
    .max(256)
    .regex(/^(\w[\w.:/-]*)?$/, "must be a registry's address, such as ghcr.io")
    .nullish(),
  username: loginWord(256),
  /** Null keeps the stored one, since it cannot be read back. */
  password: loginWord(8_192).nullish(),
});

export const healthTiming = {
  intervalSeconds: z.number().min(0.1).max(3_600).default(10),
  failures: z.number().int().min(1).max(1_000).default(3),
};
const healthCheck = z
  .strictObject({
    command: script.transform((text) => text.trim() || undefined).nullish(),
    port: port
      .refine((given) => !given.endsWith("/udp"), "must be a TCP port")
      .transform((given) => Number.parseInt(given, 10))
      .nullish(),
    /** Without one, any HTTP answer passes. */
    path: z
      .string()
      .trim()
      .max(512)
      .regex(/^[!-~]*$/, "must be printable characters with no spaces, such as /health")
      .refine((path) => !/^\w+:\/\//.test(path), "must be a path such as /health, not a whole URL")
      .transform((path) => (path ? path.replace(/^\/?/, "/") : undefined))
      .nullish(),
    ...healthTiming,
  })
  .refine(({ command, port }) => Boolean(command) !== Boolean(port), "needs either a command or a port, and not both")
  .refine(({ path, port }) => !path || port, { path: ["path"], error: "needs a port" })
  .transform(({ command, port, path, ...timing }) => ({
    ...(command && { command }),
    ...(port && { port }),
    ...(path && { path }),
    ...timing,
  }));

/** On an update, a field that is left out keeps its value, and null clears it. */
export const workloadInput = z.strictObject({
  name: workloadName,
  ...versionFields,
  /** A new workload needs one. */
  image: z
    .string()
    .trim()
    .max(VAST_LIMITS.image)
    .regex(/^[!-~]+$/, "must be a Docker image name with no spaces")
    .optional(),
  diskGb: diskGb.optional(),
  dataGb: z.number().min(0).max(100_000).optional(),
  filter: plainText(4_000).optional(),
  /** Replaces all variables. A null value keeps what is stored, since secrets cannot be read back. */
  env: z.record(variableName, plainText(MAX_ENV_LENGTH).nullable()).optional(),
  /** These two change some variables, and keep the rest. */
  setEnv: z.record(variableName, plainText(MAX_ENV_LENGTH)).optional(),
  unsetEnv: z.array(variableName).max(1_000).optional(),
  plainEnv: z.array(variableName).max(256).optional(),
  /** `args` is for images that Vast cannot add SSH to. */
  launch: z.enum(["ssh", "args"]).optional(),
  /** Without one, an instance runs the worker script. */
  onstart: script
    .refine((text) => Buffer.byteLength(text) <= VAST_LIMITS.onstart, `is over Vast's ${VAST_LIMITS.onstart} bytes`)
    .transform((text) => (text.trim() ? text : null))
    .nullish(),
  commands: z.strictObject({ setup: script, benchmark: script, run: script }).partial().optional(),
  ports: z
    .array(port)
    .max(VAST_LIMITS.ports, `Vast opens at most ${VAST_LIMITS.ports} ports`)
    .transform((ports) => [...new Set(ports)])
    .optional(),
  registry: registryLogin.nullish(),
  selfStopMinutes: z
    .number()
    .min(1)
    .max(30 * 24 * 60)
    .nullish(),
  statusUrl: z
    .url({ protocol: /^https?$/, error: "must be an http(s) URL, such as http://127.0.0.1:9821/status" })
    .max(512)
    .regex(/^[!-~]+$/, "must be printable characters with no spaces")
    .nullish(),
  /** Tasks at a time on one worker. */
  taskSlots: z.number().int().min(1).max(TASK_LIMITS.slots).optional(),
  unit: plainText(32).trim().min(1).optional(),
  minRate: rate.nullish(),
  maxCostPerUnit: z.number().positive().max(1e6).nullish(),
  /** $/hour for the whole rental, without disk. It makes rentals interruptible. */
  bid: bid.nullish(),
  health: healthCheck.nullish(),
  limits: limitsInput.optional(),
  /** Dollars, for all its rentals ever. */
  budget: z.number().min(0).max(100_000_000).nullish(),
  /** Seconds allowed in each state. */
  deadlines: z
    .strictObject({
      loading: seconds,
      registered: seconds,
      params_done: seconds,
      bench_done: seconds,
      running: seconds,
      draining: seconds,
    })
    .partial()
    .optional(),
});
export type WorkloadInput = z.infer<typeof workloadInput>;
