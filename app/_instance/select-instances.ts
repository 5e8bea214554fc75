import { costPerUnit, gpuLabel, isGone, isUp, troubleOf, workingRate } from "@/app/_instance/instance";
import { type Sort, type SortValue, sortBy } from "@/app/_lib/sort";
import type { InstanceView } from "@/server/core/fleet/view";
import { stateLabel } from "@/server/store/shapes/event-labels";
import { STATES } from "@/server/store/shapes/states";
import { countryCode } from "@/server/vast/filter/countries";

export const SORTS = [
  {
    key: "state",
    header: "State",
    value: (row) => (troubleOf(row) ? -1 : STATES.indexOf(row.state) + Number(isGone(row))),
  },
  { key: "id", header: "Instance", value: (row) => row.id },
  { key: "workload", header: "Workload", value: (row) => row.workload },
  { key: "gpu", header: "GPU", value: (row) => row.gpuName && `${row.gpuName} ${row.numGpus}` },
  { key: "location", header: "Location", value: (row) => row.location },
  { key: "runner", header: "Runner", value: (row) => row.runnerId },
  { key: "rate", header: "Rate", value: workingRate },
  { key: "price", header: "$/hour", value: (row) => (isGone(row) ? null : row.billedDph) },
  { key: "cost", header: "$/unit", value: costPerUnit },
  { key: "use", header: "GPU use", value: (row) => (isUp(row) ? row.gpuUtil : null) },
  { key: "temp", header: "Temp", value: (row) => (isUp(row) ? row.gpuTemp : null) },
  { key: "ram", header: "RAM", value: (row) => (isUp(row) ? row.memUsedGb : null) },
  {
    key: "uptime",
    header: "Uptime",
    value: (row) => (row.killedAt ? Date.parse(row.killedAt) : Date.now()) - Date.parse(row.createdAt),
  },
] as const satisfies { key: string; header: string; value: (row: InstanceView) => SortValue }[];
export type SortKey = (typeof SORTS)[number]["key"];

/** Trouble first, then along the lifecycle. */
export const DEFAULT_ORDER: Sort = { key: "state", descending: false };

/** Among equals, the latest death or the newest instance comes first. */
export function sortInstances(instances: readonly InstanceView[], { key, descending }: Sort): InstanceView[] {
  const { value } = SORTS.find((sort) => sort.key === key) ?? SORTS[0];
  const diedAt = ({ killedAt }: InstanceView) => (killedAt ? Date.parse(killedAt) : 0);
  const newestFirst = instances.toSorted((a, b) => diedAt(b) - diedAt(a) || b.id - a.id);
  return sortBy(newestFirst, value, descending);
}

const normalize = (text: string) => text.toLowerCase().replaceAll("_", " ").replaceAll("×", "x");

/** "#12" is that instance alone. A country's code is no part of a word, so "us" does not find Australia. */
function testFor(typed: string): (row: InstanceView, text: string) => boolean {
  if (/^#\d+$/.test(typed)) return (row) => typed === `#${row.id}`;
  const word = normalize(typed);
  const country = /^\p{L}+$/u.test(typed) ? countryCode(typed) : undefined;
  const isThere = (row: InstanceView) => !!country && row.location?.split(/,\s*/).at(-1) === country;
  if (typed === country) return (row) => isThere(row) || row.workload?.toLowerCase() === word;
  if (word === country?.toLowerCase()) return (row, text) => isThere(row) || text.split(/\W+/).includes(word);
  return (row, text) => isThere(row) || text.includes(word);
}

/** Every word must occur in some field. "C.123" is a container's name for Vast id 123. */
export function searchInstances(instances: readonly InstanceView[], search: string): readonly InstanceView[] {
  const tests = search
    .split(/[\s,_]+/)
    .filter(Boolean)
    .map(testFor);
  if (tests.length === 0) return instances;
  return instances.filter((row) => {
    const fields = [row.id, row.vastId && `c.${row.vastId}`, row.machineId, row.runnerId, row.workload, row.location];
    const state = stateLabel(row.state, row.killCode);
    const text = normalize(
      [...fields, state, gpuLabel(row), row.killReason, troubleOf(row), row.outdated ? "outdated" : null].join(" "),
    );
    return tests.every((test) => test(row, text));
  });
}

/** Keeps the rows of `order` where they are, with current data, and adds new matches at the end. */
export function keepOrder(order: readonly number[], all: readonly InstanceView[], matches: readonly InstanceView[]) {
  const byId = new Map(all.map((instance) => [instance.id, instance]));
  const ids = new Set([...order, ...matches.map(({ id }) => id)]);
  return [...ids].flatMap((id) => byId.get(id) ?? []);
}
