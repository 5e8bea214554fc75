import { parseAsString, useQueryState } from "nuqs";
import { useState } from "react";
import { useEvents } from "@/app/_lib/events";
import type { Workload } from "@/app/_lib/trpc";

/** The workload that the address names. It follows a rename and keeps its `key`, so that unsaved edits stay. */
export function useNamedWorkload(workloads: Workload[]) {
  const [name, setName] = useQueryState("name", parseAsString);
  const [renames, setRenames] = useState<string[]>([]);
  const isNamed = (other: string) => other.toLowerCase() === name?.toLowerCase();
  const names = renames.some(isNamed) ? renames : [];
  // The list may be read before or after the address changes.
  const stored =
    workloads.find((each) => isNamed(each.name)) ?? workloads.find((each) => names.slice(-2).includes(each.name));

  useEvents((events) => {
    const known = names.length > 0 ? [...names] : [stored?.name ?? name ?? ""];
    const before = known.length;
    for (const event of events) {
      if (event.type === "workload" && event.from === known.at(-1)) known.push(event.workload);
    }
    if (known.length === before) return;
    setRenames(known);
    void setName(known.at(-1) ?? null);
  });
  return { name, stored, key: `stored ${names[0] ?? stored?.name}` };
}
