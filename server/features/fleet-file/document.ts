import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import { Refusal } from "../../lib/errors";
import { type Path, pathInWords } from "./tree";

export const MAX_FILE_MIB = 1;
const MOST_PROBLEMS = 10;
const LONGEST_PATH = 200;
const MOST_ALIASES = 10_000;

const QUOTE_IT = "Put the value in quotes";
const TABBED = "it is indented with a tab, which YAML forbids. Indent with spaces";
const NO_BREAK = "it has a no-break space, as from a web page, where YAML needs a plain one";
/** Causes that an editor does not show, or that the library takes for something else. */
const SLIPS: [line: RegExp, words: string][] = [
  [/^ *\t/, TABBED],
  [/^( *|[^\n]*:)\u00a0/, NO_BREAK],
  [/^```/, "the ``` lines around the text are not YAML. Remove them"],
];
/** The library's own messages can quote the file, and so a secret. */
const SYNTAX_WORDS: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: TABBED,
  DUPLICATE_KEY: "this name is given twice",
  MULTIPLE_DOCS: "a second document begins here, and the file must be one",
  BAD_INDENT: "its indentation does not match the lines around it, or a bracket is not closed",
  MISSING_CHAR: "a quote, bracket, comma or colon is missing, or the indentation is off",
  BAD_DQ_ESCAPE: "a backslash in double quotes begins an escape. Use single quotes",
  BLOCK_AS_IMPLICIT_KEY: `a value holds ": ", or the next line is indented too far. ${QUOTE_IT}`,
  MULTILINE_IMPLICIT_KEY: "a name lacks its colon and space, or the indentation is off",
  TAG_RESOLVE_FAILED: `a value begins with "!". ${QUOTE_IT}`,
  BAD_SCALAR_START: `a value begins with a character that YAML reserves. ${QUOTE_IT}`,
};

export interface Problem {
  path: Path;
  message: string;
}

export interface FleetDocument {
  values: unknown;
  /** The same, with every value as it is written: `1.10`, and not 1.1. */
  written: unknown;
  refusal(problems: Problem[]): Refusal;
}

/** Where the deepest part of `path` that the file has begins. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.source === key) : undefined;
    const start = isSeq(node) ? node.get(key, true) : pair?.key;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : start;
  }
  return offset;
}

export function readDocument(given: string): FleetDocument {
  const text = given.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, stringKeys: true, prettyErrors: false });
  const lineAt = (offset: number) => `line ${Math.max(1, lineCounter.linePos(offset).line)}`;
  const refuse = (offset: number, words: string) => new Refusal("BAD_REQUEST", `${lineAt(offset)}: ${words}`);

  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const line = text.slice(text.lastIndexOf("\n", error.pos[0]) + 1);
    const words = SLIPS.find(([pattern]) => pattern.test(line))?.[1] ?? SYNTAX_WORDS[error.code];
    throw refuse(
      error.pos[0],
      words ?? "this is not valid YAML. Check the indentation, and quote values with { or [ in them",
    );
  }
  visit(document, {
    Alias(_, alias, ancestors) {
      const target = alias.resolve(document);
      if (target && !ancestors.includes(target)) return;
      throw refuse(alias.range?.[0] ?? 0, `a value begins with "*", and names no anchor before it. ${QUOTE_IT}`);
    },
    Pair(_, { key }) {
      if (!isScalar(key) || !/^\u00a0/.test(key.source ?? "")) return;
      throw refuse(key.range?.[0] ?? 0, NO_BREAK);
    },
  });

  function toValues(): unknown {
    try {
      return document.toJS({ maxAliasCount: MOST_ALIASES });
    } catch {
      throw new Refusal("BAD_REQUEST", "The file's aliases are too many, or << merges something that is not a map");
    }
  }
  const values = toValues();
  visit(document, {
    Scalar(place, scalar) {
      if (place !== "key" && scalar.value !== null) scalar.value = scalar.source;
    },
  });

  function refusal(problems: Problem[]): Refusal {
    const lines = problems
      .slice(0, MOST_PROBLEMS)
      .map((problem) => ({ ...problem, offset: offsetOf(document, problem.path) }))
      .sort((one, other) => one.offset - other.offset)
      .map(({ offset, path, message }) =>
        [lineAt(offset), pathInWords(path).slice(0, LONGEST_PATH), message].filter(Boolean).join(": "),
      );
    if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
    return new Refusal("BAD_REQUEST", lines.join("\n"));
  }
  return { values, written: toValues(), refusal };
}
