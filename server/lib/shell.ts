export const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** Lines for a shell to source. The names must be valid ones. */
export function exported(variables: Record<string, string>): string {
  return Object.entries(variables)
    .map(([name, value]) => `export ${name}=${quoted(value)}\n`)
    .join("");
}
