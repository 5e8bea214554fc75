import { isDeepStrictEqual } from "node:util";
import { CONTAINER_FIELDS, JOB_FIELDS, SPEC_FIELDS, type Spec, type SpecField } from "../../store/schema";

export const specOf = (workload: Spec) =>
  Object.fromEntries(SPEC_FIELDS.map((field) => [field, workload[field]])) as Spec;

/** Without what makes no difference to a worker. */
function plain(spec: Spec): Spec {
  const commands = Object.fromEntries(Object.entries(spec.commands).filter(([, text]) => text.trim()));
  return { ...spec, commands, ports: spec.ports.toSorted() };
}

export function changedFields(before: Spec, after: Spec, among: readonly SpecField[] = SPEC_FIELDS): SpecField[] {
  const [one, other] = [plain(before), plain(after)];
  return among.filter((field) => !isDeepStrictEqual(one[field], other[field]));
}

/** What it takes for a worker to go from one to the other: a new rental, its job fetched again, or nothing. */
export function distance(from: Spec, to: Spec): "container" | "job" | null {
  if (changedFields(from, to, CONTAINER_FIELDS).length > 0) return "container";
  return changedFields(from, to, JOB_FIELDS).length > 0 ? "job" : null;
}
