import { FilterError } from "./error";

const QUOTED = /'[^']*'|"(?:\\.|[^"\\])*"/gs;
const WORD = new RegExp(`^(?:${QUOTED.source}|\\\\.|[^\\s'"\\\\|;&])+`, "s");
const REDIRECTION = /^[12&]?>>?\s*(&\d|[^\s|;&]+)/;
const VALUE_ONLY = /^(?!.*\s(in|nin|notin|n?eq|noteq|[gl]te?)\s)[\w .-]+$/i;

export const withoutQuoted = (text: string) => text.replace(QUOTED, "_");

/** Splits one shell command into words. `pipe` is whatever its output was piped into. */
export function shellWords(line: string): { words: string[]; pipe: string | null } {
  const words: string[] = [];
  let afterName = false;
  for (let rest = line.trim(); rest && rest !== ";"; rest = rest.trimStart()) {
    if (/^\|(?!\|)/.test(rest)) return { words, pipe: rest };
    // In an unquoted "reliability > 0.98" a shell would see a redirection, but the writer meant a clause.
    const skipped: RegExpExecArray | null = /^#.*/.exec(rest) ?? (afterName ? null : REDIRECTION.exec(rest));
    const taken: string | undefined = (skipped ?? WORD.exec(rest))?.[0];
    if (taken === undefined) throw unreadable(rest);
    if (!skipped) {
      afterName = /^[a-z]\w*$/i.test(taken) && taken !== "offers" && !words.at(-1)?.match(/^-(o|t|-order|-type)$/);
      words.push(unquote(taken));
    }
    rest = rest.slice(taken.length);
  }
  return { words, pipe: null };
}

function unquote(word: string): string {
  return word.replace(new RegExp(`${QUOTED.source}|\\\\.`, "gs"), (part) => {
    if (part.startsWith("\\")) return part.slice(1);
    const inside = part.startsWith('"') ? part.slice(1, -1).replace(/\\(.)/gs, "$1") : part.slice(1, -1);
    // The quotes of gpu_name="RTX 4090" hold a value together, which _ goes on doing without them.
    return VALUE_ONLY.test(inside) ? inside.trim().replaceAll(" ", "_") : inside;
  });
}

function unreadable(rest: string): FilterError {
  const [joiner] = /^[|;&]+/.exec(rest) ?? [];
  return joiner
    ? new FilterError(joiner, "paste one search and no other command; separate its clauses with spaces")
    : new FilterError(rest.split(/\s/, 1).join(), "this quote is never closed");
}
