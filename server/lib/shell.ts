export const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** Lines for a shell to source. The names must be valid ones. */
export function exported(variables: Record<string, string>): string {
  return Object.entries(variables)
    .map(([name, value]) => `export ${name}=${quoted(value)}\n`)
    .join("");
}

/** One word is a line for the shell. Several are a program and its arguments, which arrive as they were given. */
export function commandLine(words: string[]): string {
  return words.map((word) => (words.length === 1 || /^[\w@%+=:,./-]+$/.test(word) ? word : quoted(word))).join(" ");
}
