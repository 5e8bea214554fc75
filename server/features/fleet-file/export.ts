import { stringify } from "yaml";
import { exclusively, type Store } from "../../store";
import { escaped } from "./references";
import { SCHEMA_PATH } from "./schema";
import { findSecrets, keyOf, placeholderOf } from "./secrets";
import { type Fleet, readStored } from "./stored";
import { mapLeaves } from "./tree";

/** `variables` stand for its secrets. */
export async function exportFleet(store: Store, managerUrl: string) {
  const stored = await exclusively(store, ({ db }) => readStored(db));
  const secrets = findSecrets(stored.fleet, stored.pastSecrets);
  const fleet = mapLeaves(stored.fleet, (value, path) => {
    const secret = secrets.get(keyOf(path));
    if (secret) return placeholderOf(secret);
    return typeof value === "string" ? escaped(value, path) : value;
  }) as Fleet;
  // Quoted so that programs which read the older YAML do not take `off` for false.
  const body = stringify(fleet, { lineWidth: 0, compat: "yaml-1.1", blockQuote: "literal" });
  const text = `# yaml-language-server: $schema=${managerUrl}${SCHEMA_PATH}\n${body}`;
  return { text, fleet, variables: [...secrets.values()].map(({ variable }) => variable) };
}
