import type { Client, Outputs } from "../../api/client";
import { sum } from "../../lib/sum";
import { perHour, plural, spanInWords } from "../../lib/text";
import type { State } from "../../store/shapes/states";
import type { FoundManager } from "../remote/find-manager";
import { poll } from "../remote/poll";
import { columns, type OutputOptions, print, printLines } from "../terminal/output";
import { outputClosed } from "./closed-output";
import { type Instance, stateInWords } from "./waiting";

interface ListOptions extends OutputOptions {
  workload?: string;
  state?: State;
  all?: boolean;
  watch?: boolean;
}
type List = Outputs["instances"]["list"];

const CLEAR_SCREEN = "\x1b[H\x1b[J";

export const gpusOf = ({ numGpus, gpuName }: Pick<Instance, "numGpus" | "gpuName">) =>
  gpuName ? `${numGpus ?? "?"}× ${gpuName}` : "-";

export const rateInWords = (rate: number | null) => (rate === null ? "-" : String(Number(rate.toPrecision(3))));

export function instanceTable(instances: Instance[]): string[] {
  const rows = instances.map((each) => [
    String(each.id),
    each.workload ?? "-",
    stateInWords(each),
    gpusOf(each),
    each.billedDph === null ? "-" : perHour(each.billedDph),
    rateInWords(each.measuredRate ?? each.benchRate),
    spanInWords(Math.max(0, Date.now() - Date.parse(each.createdAt))),
    each.lastError ?? each.killReason ?? each.warning ?? "",
  ]);
  return columns([["ID", "WORKLOAD", "STATE", "GPUS", "BILLED", "RATE/H", "AGE", "NOTE"], ...rows]);
}

const isOf = (asked: string | undefined, workload: string | null) =>
  asked === undefined || asked.trim().toLowerCase() === workload?.toLowerCase();

async function readList(client: Client, { workload, state }: ListOptions): Promise<List> {
  const list = await client.instances.list.query();
  const instances = list.instances.filter((each) => isOf(workload, each.workload) && (!state || each.state === state));
  return { ...list, instances };
}

function inWords({ instances }: List, { all, state }: ListOptions): string[] {
  const shown = instances.filter((each) => all || state || each.state !== "killed" || each.teardown === "pending");
  const hidden = instances.length - shown.length;
  const total = `${plural(shown.length, "instance")}, ${perHour(sum(shown, (each) => each.billedDph))}`;
  const footer = hidden > 0 ? `${total}. --all adds ${hidden} killed in the last day.` : total;
  return shown.length > 0 ? [...instanceTable(shown), "", footer] : [footer];
}

export async function list({ client }: FoundManager, options: ListOptions): Promise<void> {
  const first = await readList(client, options);
  // A slip in the name must not read as a workload that costs nothing.
  if (options.workload !== undefined && first.instances.length === 0) {
    await client.workloads.revisions.query({ name: options.workload });
  }
  if (!options.watch) return print(options, first, inWords(first, options));
  const watch = options.json || process.stdout.isTTY ? showEachList : showEachTransition;
  await poll(watch(client, options, first), { signal: outputClosed });
}

function showEachList(client: Client, options: ListOptions) {
  let shown: string | undefined;
  return async () => {
    const now = await readList(client, options);
    const lines = inWords(now, options);
    const content = JSON.stringify(options.json ? now.instances : lines);
    if (content === shown) return;
    shown = content;
    if (options.json) return void console.log(JSON.stringify(now));
    process.stdout.write(CLEAR_SCREEN);
    const { rows, columns: width } = process.stdout;
    const fitting = rows > 3 && lines.length >= rows ? [...lines.slice(0, rows - 3), "…", ...lines.slice(-1)] : lines;
    printLines(fitting.map((line) => line.slice(0, width || undefined)));
  };
}

/** From the event log, so that a state which lasted less than a look is not lost. */
function showEachTransition(client: Client, options: ListOptions, first: List) {
  printLines(inWords(first, options));
  let after = first.seq;
  const watched = new Set(first.instances.map(({ id }) => id));
  return async () => {
    const { events } = await client.events.list.query({ after, types: ["transition", "teardown"] });
    for (const event of events) {
      after = event.seq;
      if (event.type === "transition" && isOf(options.workload, event.workload)) {
        if (options.state && event.to !== options.state && event.from !== options.state) continue;
        watched.add(event.instanceId);
        printLines([`${event.at}  #${event.instanceId}  ${event.from ?? "new"} → ${event.to}  ${event.reason}`]);
      } else if (event.type === "teardown" && watched.has(event.instanceId)) {
        printLines([`${event.at}  #${event.instanceId}  teardown ${event.status}  ${event.reason}`]);
      }
    }
  };
}
