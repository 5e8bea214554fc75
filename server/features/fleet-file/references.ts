import { mapLeaves, type Path } from "./tree";

/** `${NAME}`, or `$${NAME}` for that text itself. */
const REFERENCE = /\$(\$?)\{([^{}]*)\}/g;
/** Stands for a whole value, even a script, and keeps it out of plans. */
const SECRET_REFERENCE = /^\$\{secret:(\w+)\}$/;
export const VARIABLE_NAME = /^[A-Za-z_]\w{0,127}$/;

/** What a worker's shell runs. Its `${…}` is the shell's. */
export function isScript([section, , field, part]: Path): boolean {
  return (
    section === "workloads" &&
    (field === "onstart" || field === "commands" || (field === "health" && part === "command"))
  );
}

export const reference = (name: string) => `\${${name}}`;
export const secretReference = (name: string) => reference(`secret:${name}`);
export const secretNamedBy = (text: string) => SECRET_REFERENCE.exec(text)?.[1];

/** Text that `fillIn` gives back as it is now. */
export const escaped = (text: string, path: Path) => (isScript(path) ? text : text.replace(/\$\{[^{}]*\}/g, "$$$&"));

export function fillIn(text: string, path: Path, lookUp: (name: string) => string): string {
  const secret = secretNamedBy(text);
  if (secret) return lookUp(secret);
  if (isScript(path)) return text;
  return text.replace(REFERENCE, (whole, isEscaped, name) => (isEscaped ? whole.slice(1) : lookUp(name)));
}

/** The only variables that need to leave the machine on which the file is. */
export function variablesNamedIn(values: unknown): string[] {
  const names = new Set<string>();
  function record(name: string): string {
    if (VARIABLE_NAME.test(name)) names.add(name);
    return name;
  }
  mapLeaves(values, (value, path) => typeof value === "string" && fillIn(value, path, record));
  return [...names];
}
