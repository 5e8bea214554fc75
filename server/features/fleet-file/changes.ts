import { isDeepStrictEqual } from "node:util";
import { findSecrets, keyOf } from "./secrets";
import type { Fleet, Stored } from "./stored";
import { isBranch, type Path, pathInWords, valueAt } from "./tree";

type Shown = string | number | boolean | null | string[];

export interface FieldChange {
  field: string;
  change: "added" | "changed" | "removed";
  /** It is a secret, so `before` and `after` are null. */
  hidden: boolean;
  before: Shown;
  after: Shown;
}

export interface Change {
  action: "create" | "update" | "delete";
  kind: "settings" | "workload" | "alert";
  name: string;
  fields: FieldChange[];
}

const isMap = (value: unknown): value is object => isBranch(value) && !Array.isArray(value);
const keysOf = (...values: unknown[]) => [
  ...new Set(values.flatMap((value) => (isMap(value) ? Object.keys(value) : []))),
];

/** The paths at which they differ. A list counts as one value. */
function differences(before: unknown, after: unknown, path: Path): Path[] {
  if (!isMap(before) && !isMap(after)) return isDeepStrictEqual(before ?? null, after ?? null) ? [] : [path];
  return keysOf(after, before).flatMap((key) =>
    differences(valueAt(before, [key]), valueAt(after, [key]), [...path, key]),
  );
}

/** `hiddenValues` are what the file itself calls secret. */
export function describeChanges(
  { fleet: before, pastSecrets }: Stored,
  after: Fleet,
  hiddenValues: string[],
): Change[] {
  const ownValues = [before, after].flatMap((fleet) => [...findSecrets(fleet).values()].filter(({ isOwn }) => isOwn));
  const sought = [...ownValues.map(({ value }) => value), ...pastSecrets, ...hiddenValues];
  const secrets = [findSecrets(before, sought), findSecrets(after, sought)];
  const isHidden = (path: Path, value: unknown): boolean =>
    Array.isArray(value)
      ? value.some((item, index) => isHidden([...path, index], item))
      : secrets.some((found) => found.has(keyOf(path))) || hiddenValues.includes(value as string);

  function changeOf(kind: Change["kind"], name: string, base: Path): Change[] {
    const [old, next] = [valueAt(before, base), valueAt(after, base)];
    if (next === undefined) return [{ action: "delete", kind, name, fields: [] }];
    const fields = differences(old, next, base).map((path): FieldChange => {
      const [was = null, is = null] = [valueAt(before, path), valueAt(after, path)] as Shown[];
      const hidden = isHidden(path, was) || isHidden(path, is);
      const change = was === null ? "added" : is === null ? "removed" : "changed";
      return {
        field: pathInWords(path.slice(base.length)),
        change,
        hidden,
        before: hidden ? null : was,
        after: hidden ? null : is,
      };
    });
    return fields.length > 0 ? [{ action: old === undefined ? "create" : "update", kind, name, fields }] : [];
  }

  return [
    ...changeOf("settings", "settings", ["settings"]),
    ...keysOf(after.workloads, before.workloads).flatMap((name) => changeOf("workload", name, ["workloads", name])),
    ...keysOf(after.alerts, before.alerts).flatMap((name) => changeOf("alert", name, ["alerts", name])),
  ];
}
