import { Refusal } from "../../lib/errors";
import type { Db } from "../../store";
import type { Revision, Workload } from "../../store/schema";
import { orderedEnv } from "./env";
import { listRevisions } from "./revisions";
import { changedFields, distance } from "./spec";

/** A value that is null is not set. One that is `hidden` is a secret, or a script that this reader may not see. */
export interface Difference {
  /** Its path in a save, such as `env.MODEL` or `commands.run`. */
  field: string;
  change: "added" | "removed" | "changed";
  hidden: boolean;
  before: string | null;
  after: string | null;
}

type Value = { text: string; hidden: boolean };

function valuesOf(revision: Revision, mayEdit: boolean): Map<string, Value> {
  const { image, env, launch, onstart, ports, diskGb, commands, health, statusUrl, registry } = revision.spec;
  const values = new Map<string, Value>();
  function add(field: string, given: string | number | null | undefined, hidden = false) {
    const isSet = field.startsWith("env.") || String(given ?? "").trim();
    if (isSet) values.set(field, { text: String(given), hidden });
  }
  for (const [field, given] of Object.entries({ image, launch, diskGb, statusUrl })) add(field, given);
  add("ports", ports.toSorted().join(", "));
  for (const [name, text] of orderedEnv({ ...revision, env }))
    add(`env.${name}`, text, !revision.plainEnv.includes(name));
  add("onstart", onstart, !mayEdit);
  for (const [name, text] of Object.entries(commands)) add(`commands.${name}`, text, !mayEdit);
  for (const [name, given] of Object.entries(health ?? {}))
    add(`health.${name}`, given, name === "command" && !mayEdit);
  for (const [name, text] of Object.entries(registry ?? {})) add(`registry.${name}`, text, name === "password");
  return values;
}

function differences(older: Revision | undefined, newer: Revision, mayEdit: boolean): Difference[] {
  const [old, fresh] = [older ? valuesOf(older, mayEdit) : new Map<string, Value>(), valuesOf(newer, mayEdit)];
  return [...new Set([...fresh.keys(), ...old.keys()])].flatMap((field) => {
    const [before, after] = [old.get(field), fresh.get(field)];
    if (before?.text === after?.text) return [];
    const hidden = Boolean(before?.hidden || after?.hidden);
    const shown = (value: Value | undefined) => (hidden ? null : (value?.text ?? null));
    const change = before && after ? "changed" : after ? "added" : "removed";
    return { field, change, hidden, before: shown(before), after: shown(after) };
  });
}

/** Oldest first. Each is set `against` that one, or else the one that it was edited from; the first against nothing. */
export async function revisionHistory(db: Db, workload: Workload, mayEdit: boolean, against?: number) {
  const all = await listRevisions(db, workload.name);
  if (against !== undefined && !all.some(({ revision }) => revision === against))
    throw new Refusal("NOT_FOUND", `${workload.name} has no revision ${against}`);
  return all.map((each) => {
    const { revision, parent, at, actor, spec } = each;
    const older = all.find((other) => other.revision === (against ?? parent));
    return {
      revision,
      parent,
      at: at.toISOString(),
      actor,
      changed: older ? changedFields(older.spec, spec) : [],
      differences: differences(older, each, mayEdit),
      /** The first revision with the same container. A worker goes between such revisions with no new rental. */
      container: all.find((other) => distance(other.spec, spec) !== "container")?.revision ?? revision,
    };
  });
}
