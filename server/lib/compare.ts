/** The names whose values `changes` alters, and each with its old and new value in words. */
export function compare<Values extends object>(before: Values, changes: Partial<Values>) {
  const after = { ...before, ...changes };
  const changed = (Object.keys(changes) as (keyof Values & string)[]).filter((name) => after[name] !== before[name]);
  const inWords = changed.map((name) => `${name}: ${before[name] ?? "none"} → ${after[name] ?? "none"}`).join(", ");
  return { after, changed, inWords };
}
