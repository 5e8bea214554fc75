export interface VariableUse {
  name: string;
  quoting: "none" | "double" | "single";
  /** As in `${name:-default}`. */
  hasDefault: boolean;
}

const TOKENS = /\\[\s\S]|\$\$|\$\(|\$(\{#?)?([A-Za-z_]\w*)(:?[-=+])?|(?<=^|\s)#|["'()\n]/g;
const ASSIGNED = /(?<![\w$-])([A-Za-z_]\w*)=|\bfor\s+(\w+)|\bread((?:[ \t]+[\w-]+)+)/g;

/** Follows a command's quotes well enough to warn. It never decides what is sent. */
export function scanShell(command: string): { uses: VariableUse[]; hasOpenQuote: boolean } {
  const uses: VariableUse[] = [];
  const open: string[] = [];
  for (const [token, brace, name, operator] of command.matchAll(TOKENS)) {
    const inside = open.at(-1);
    if (inside === "#") {
      if (token === "\n") open.pop();
    } else if (name) {
      const quoting = inside === "'" ? "single" : inside === '"' ? "double" : "none";
      uses.push({ name, quoting, hasDefault: Boolean(brace && operator) });
    } else if (inside === "'") {
      if (token.endsWith("'")) open.pop();
    } else if (token === inside) open.pop();
    else if (token === "$(" || (token === "(" && inside !== '"')) open.push(")");
    else if (inside !== '"' && /^["'#]$/.test(token)) open.push(token);
  }
  return { uses, hasOpenQuote: open.includes('"') || open.includes("'") };
}

/** The variables that a command sets for itself. */
export const assignedIn = (command: string) =>
  [...command.matchAll(ASSIGNED)].flatMap(([, set, looped, read]) => (set ?? looped ?? read ?? "").trim().split(/\s+/));

/** What a word processor or a chat puts in place of quotes, `--` and spaces. */
export const hasTypography = (command: string) => /(^|[\s=])[“„‘]|\s[–—][a-z]|\u00a0/.test(command);
export const TYPOGRAPHY = "a curly quote, a long dash or a no-break space, which the shell takes as a letter";
