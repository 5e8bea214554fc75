import { groupBy } from "../../lib/group-by";
import { reference, secretReference } from "./references";
import type { Fleet } from "./stored";
import { mapLeaves, type Path } from "./tree";

/** A shorter value, such as a model's name, turns up in other fields without being a secret there. */
const SHORTEST_SOUGHT = 12;

export interface Secret {
  path: Path;
  value: string;
  /** Its field is always secret. Otherwise it holds a copy of another's value. */
  isOwn: boolean;
  /** What an export calls it. */
  variable: string;
}

/** What an export writes in its place. */
export const placeholderOf = ({ isOwn, variable }: Secret) => (isOwn ? reference : secretReference)(variable);

function isSecretField(fleet: Fleet, [section, name, field, part]: Path): boolean {
  if (section === "alerts") return field === "url" || field === "secret";
  if (section !== "workloads") return false;
  if (field === "env") return !fleet.workloads[String(name)]?.plainEnv.includes(String(part));
  return (field === "registry" && part === "password") || (field === "demand" && part === "curioUrl");
}

/** The prefix keeps a workload called `vast` from being given VAST_API_KEY. */
function variableFor([section, name, field, ...rest]: Path): string {
  const words = [
    "fleet",
    ...(section === "alerts" ? ["alert"] : []),
    name,
    ...(field === "env" ? [] : [field]),
    ...rest,
  ];
  return words.join("_").normalize("NFKD").replace(/\p{M}/gu, "").replace(/\W+/g, "_").toUpperCase().slice(0, 120);
}

/** Tells whether a text holds any of `values`. It looks them up by their beginning, as a fleet can have thousands. */
function seeker(values: string[]): (text: string) => boolean {
  const sought = [...new Set(values)].filter(({ length }) => length >= SHORTEST_SOUGHT);
  const byStart = groupBy(sought, (value) => value.slice(0, SHORTEST_SOUGHT));
  return (text) => {
    for (let at = 0; at + SHORTEST_SOUGHT <= text.length; at++) {
      if (byStart.get(text.slice(at, at + SHORTEST_SOUGHT))?.some((value) => text.startsWith(value, at))) return true;
    }
    return false;
  };
}

export const keyOf = (path: Path) => JSON.stringify(path);

/** By `keyOf` their path. `others` are further values to look for. */
export function findSecrets(fleet: Fleet, others: string[] = []): Map<string, Secret> {
  const texts: Omit<Secret, "variable">[] = [];
  mapLeaves(fleet, (value, path) => {
    if (typeof value === "string" && value !== "") texts.push({ path, value, isOwn: isSecretField(fleet, path) });
  });
  const holdsCopy = seeker([...texts.flatMap(({ isOwn, value }) => (isOwn ? value : [])), ...others]);
  const taken = new Set<string>();
  const secrets = texts
    .filter(({ isOwn, value }) => isOwn || holdsCopy(value))
    .map((secret): Secret => {
      const base = variableFor(secret.path);
      let variable = base;
      for (let count = 2; taken.has(variable); count++) variable = `${base}_${count}`;
      taken.add(variable);
      return { ...secret, variable };
    });
  return new Map(secrets.map((secret) => [keyOf(secret.path), secret]));
}
