export type Path = readonly (string | number)[];
type Branch = Record<string, unknown>;

export const isBranch = (value: unknown): value is Branch => typeof value === "object" && value !== null;

export function valueAt(tree: unknown, path: Path): unknown {
  return path.reduce((node, key) => (isBranch(node) && Object.hasOwn(node, key) ? node[key] : undefined), tree);
}

/** A copy, with each value that is neither a map nor a list replaced. */
export function mapLeaves(tree: unknown, replace: (value: unknown, path: Path) => unknown, path: Path = []): unknown {
  if (Array.isArray(tree)) return tree.map((item, index) => mapLeaves(item, replace, [...path, index]));
  if (!isBranch(tree)) return replace(tree, path);
  return Object.fromEntries(Object.entries(tree).map(([key, item]) => [key, mapLeaves(item, replace, [...path, key])]));
}

/** As in `workloads.render.ports[0]`. */
export const pathInWords = (path: Path) =>
  path.map((key, index) => (typeof key === "number" ? `[${key}]` : index > 0 ? `.${key}` : key)).join("");
