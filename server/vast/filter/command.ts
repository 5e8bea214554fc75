import { FilterError } from "./error";
import { shellWords, withoutQuoted } from "./shell";

export interface PastedFilter {
  /** The filter alone, without the command, quotes and line continuations around it. */
  clauses: string;
  /** What the command asked for that a filter cannot carry, in words. */
  unused: string[];
}

interface CliOption {
  long: string;
  short?: string;
  takesValue?: boolean;
  /** Says what to do instead, for an option that changes the CLI's result and has no effect here. */
  instead?: (value: string) => string | null;
}

const BID = "choose interruptible pricing for the search, or give the workload a bid";
const ON_DEMAND = "prices are on demand unless the search is interruptible or the workload has a bid";
const RESERVED = "the manager does not rent at reserved prices";
const pricing = (type: string) =>
  /^(bid|interruptible)$/.test(type) ? BID : type === "reserved" ? RESERVED : ON_DEMAND;

/** The options of `vastai search offers`, and those that every command takes. */
const OPTIONS: readonly CliOption[] = [
  { long: "no-default", short: "n" },
  { long: "type", short: "t", takesValue: true, instead: pricing },
  { long: "interruptible", short: "i", instead: () => BID },
  { long: "bid", short: "b", instead: () => BID },
  { long: "on-demand", short: "d", instead: () => ON_DEMAND },
  { long: "reserved", short: "r", instead: () => RESERVED },
  { long: "storage", takesValue: true, instead: () => "prices include the disk of the search or the workload" },
  { long: "limit", takesValue: true, instead: () => "the manager decides how many offers to fetch" },
  {
    long: "order",
    short: "o",
    takesValue: true,
    instead: (order) => (/^dph(_total)?\+?$/.test(order) ? null : "the manager ranks offers by their cost"),
  },
  { long: "disable-bundling", instead: () => "Vast decides which like offers to list" },
  { long: "url", takesValue: true, instead: () => "the manager searches its own Vast account" },
  { long: "api-key", takesValue: true },
  { long: "retry", takesValue: true },
  ...["new", "raw", "full", "explain", "curl", "no-color"].map((long) => ({ long })),
];

/** `rentable=true` stays: other offers cannot be used, and their rows count against the day's searches. */
const NO_DEFAULTS = "verified=any external=any";

/** A backslash, or its like in PowerShell and cmd. A one-line field turns the line break after it into a space. */
const CONTINUATION = /\\(?=\s|$)|[`^](?=[ \t]*\r?\n)/g;
const PROGRAM = /^(?:[$%>#!]\s*)?(?:(?:python3?|uvx)\s+)?(?:\S*[/\\])?vast(?:ai)?(?:\.py|\.exe)?(?=\s|$)/;
const COMMENT_LINES = /^(?:#(?!\s*vastai\s).*\n\s*)+/;
const HAS_OPTION = /(^|[^\s=<>!]\s+)--?[a-z]/i;

/** Reads a bare filter, a quoted one, or a whole `vastai search offers` command. */
export function readPasted(text: string): PastedFilter {
  const line = text.replace(/[“”]/g, '"').replace(/[‘’]/g, "'").trim().replace(COMMENT_LINES, "");
  const afterProgram = line.replace(PROGRAM, "").replace(CONTINUATION, " ").trim();
  const namesCommand = PROGRAM.test(line) || /^search\s/.test(line);
  const hasOption = HAS_OPTION.test(withoutQuoted(afterProgram).replace(/\[[^\]]*\]/g, "_"));
  if (!namesCommand && !hasOption && !/^['"]/.test(line)) return { clauses: afterProgram, unused: [] };

  const { words, pipe } = shellWords(afterProgram);
  const { options, operands } = splitOptions(words);
  if (namesCommand) {
    const command = operands.splice(0, 2).join(" ");
    if (!/^search (offers|instances)$/.test(command)) {
      throw new FilterError(`vastai ${command}`.trim(), "only a vastai search offers command holds a filter");
    }
  }
  const has = (long: string) => options.some(({ option }) => option.long === long);
  if (has("api-key")) throw new FilterError("--api-key", "remove it and the key: every viewer can read a filter");

  const unused = options.flatMap(({ option, value }) => {
    const instead = option.instead?.(value);
    return instead ? [`--${option.long} has no effect here: ${instead}.`] : [];
  });
  if (pipe) unused.push("What follows the | has no effect here: only the search's own clauses narrow it.");
  return { clauses: [...(has("no-default") ? [NO_DEFAULTS] : []), ...operands].join(" "), unused };
}

/** As Python's argparse reads them: `-nd`, `-odph`, `--limit=5`, and any unambiguous start of a long name. */
function splitOptions(words: readonly string[]) {
  const options: { option: CliOption; value: string }[] = [];
  const operands: string[] = [];
  const waiting = [...words];
  for (let word = waiting.shift(); word !== undefined; word = waiting.shift()) {
    const [, name, attached] = /^(--[^=]+|-[a-z])=?(.*)$/is.exec(word) ?? [];
    if (name === undefined) {
      if (word !== "--") operands.push(word);
      continue;
    }
    const option = optionNamed(name);
    const value = option.takesValue ? attached || waiting.shift() : "";
    // Taking a clause for the value would drop it from the filter.
    if (value === undefined || /[=<>]|^--|^-[a-z]$/.test(value))
      throw new FilterError(name, "this option needs a value");
    if (!option.takesValue && attached) {
      if (name.startsWith("--")) throw new FilterError(name, "this option takes no value");
      waiting.unshift(`-${attached}`);
    }
    options.push({ option, value });
  }
  return { options, operands };
}

function optionNamed(name: string): CliOption {
  const [option, rival] = OPTIONS.filter(({ long, short }) =>
    name.startsWith("--") ? `--${long}`.startsWith(name) : name === `-${short}`,
  );
  if (!option || rival) throw new FilterError(name, "vastai search offers has no such option");
  return option;
}
