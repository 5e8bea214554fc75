import type { FleetDocument, Problem } from "./document";
import { fillIn, isScript, reference, secretNamedBy, secretReference, VARIABLE_NAME } from "./references";
import { findSecrets, keyOf, placeholderOf, type Secret } from "./secrets";
import type { Stored } from "./stored";
import { mapLeaves, type Path } from "./tree";

export type Variables = Record<string, string>;

/** The verbs' own word for "as it is stored", so that their rules on where a secret may go still hold. */
function unchanged({ path: [, , field], isOwn, value }: Secret): string | null | undefined {
  if (!isOwn) return value;
  return field === "env" || field === "registry" ? null : undefined;
}

/**
 * Fills in the variables. An unset one is a problem, unless it is the very one that an export names for a stored
 * secret, which is then kept. Under any other name it is more likely a new value that has gone astray.
 */
export function resolveVariables(document: FleetDocument, variables: Variables, stored: Stored) {
  const given = new Map(Object.entries(variables).filter(([, value]) => value !== ""));
  const secrets = findSecrets(stored.fleet, stored.pastSecrets);
  const problems: Problem[] = [];
  const kept: string[] = [];
  const hidden: string[] = [];

  function lookUp(name: string, path: Path): string {
    const value = given.get(name);
    if (value !== undefined) return value;
    const message = VARIABLE_NAME.test(name)
      ? `the variable ${name} is not set`
      : `only a variable's name may stand in ${reference("…")}. For that text itself, write $${reference("…")}`;
    problems.push({ path, message });
    return "";
  }

  const values = mapLeaves(document.values, (value, path) => {
    // To the verb this would mean "keep it", and to its writer more likely "empty" or "gone".
    if (value === null && path.length === 4 && path[2] === "env") {
      problems.push({ path, message: 'has no value. Write "" for an empty one, or remove the line' });
    }
    if (typeof value !== "string") return value;
    if (isScript(path) && value.includes(secretReference("").slice(0, -1)) && !secretNamedBy(value)) {
      problems.push({
        path,
        message: `${secretReference("…")} must be the whole script. Put the secret in env, and use it from there`,
      });
    }
    const secret = secrets.get(keyOf(path));
    if (secret && !given.has(secret.variable) && value === placeholderOf(secret)) {
      kept.push(secret.variable);
      return unchanged(secret);
    }
    const filled = fillIn(value, path, (name) => lookUp(name, path));
    if (secretNamedBy(value)) hidden.push(filled);
    return filled;
  });
  if (problems.length > 0) throw document.refusal(problems);
  return { values, kept, hidden };
}
