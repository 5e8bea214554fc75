/** The only workloads that a token sees and orders, by their stored names. Null is the whole fleet. */
export type Scope = readonly string[] | null;

/** What belongs to no workload is outside every limited scope. */
export function isInScope(scope: Scope, workload: string | null | undefined): boolean {
  return scope === null || (typeof workload === "string" && scope.includes(workload));
}

export function narrowed<Row extends { workload: string | null }>(rows: Row[], scope: Scope): Row[] {
  return rows.filter(({ workload }) => isInScope(scope, workload));
}

/** A scope after one of its workloads is renamed, or deleted if `to` is null. */
export function withRenamed(scope: readonly string[], from: string, to: string | null): string[] {
  return scope.flatMap((name) => (name === from ? (to ?? []) : name));
}

/** The things that belong to a workload, and that a caller can name. */
export type Owned = "workload" | "instance" | "log" | "exec" | "task" | "batch" | "suggestion";

/**
 * Opens a call to limited tokens, and says what each field of its input names, so that a foreign one is refused first.
 * What the input does not name, the call itself must narrow to the caller's scope.
 */
export type ScopeRule = Readonly<Record<string, Owned>>;
