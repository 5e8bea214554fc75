import { InvalidArgumentError } from "commander";
import { HOUR, MINUTE, SECOND } from "../../lib/clock";
import { commandLine } from "../../lib/shell";
import { CommandFailure } from "../remote/failures";
import { amountIn } from "../remote/options";

const MOST_IDS = 1_000;
const UNIT_MS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR };

export const isId = (typed: string) => /^\s*#?\d{1,15}\s*$/.test(typed);

export function id(typed: string): number {
  if (isId(typed)) return Number(typed.replace("#", ""));
  throw new InvalidArgumentError("It must be an id, such as 12.");
}

/** Takes `1 2`, `1,2` and `#1, #2`. */
export function ids(typed: string, earlier: number[] = []): number[] {
  const all = [
    ...new Set([
      ...earlier,
      ...typed
        .split(/[\s,]+/)
        .filter(Boolean)
        .map(id),
    ]),
  ];
  if (all.length === 0) throw new InvalidArgumentError("It must be an id, such as 12.");
  if (all.length > MOST_IDS) throw new InvalidArgumentError(`At most ${MOST_IDS} ids can be given.`);
  return all;
}

export const wholeNumber = (least: number, most: number) => (typed: string) => {
  const number = /^\s*\d+\s*$/.test(typed) ? Number(typed) : Number.NaN;
  if (number >= least && number <= most) return number;
  throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
};

export const amount = amountIn(/^$/, "2 or 0.5");

/** In milliseconds. A bare number is seconds. */
export function duration(typed: string): number {
  const [, number, unit = "s"] =
    /^\s*(\d*\.?\d+)\s*(?:(s)(?:ec)?|(m)(?:in)?|(h)r?)?\s*$/i.exec(typed)?.filter(Boolean) ?? [];
  const ms = Number(number) * Number(UNIT_MS[unit.toLowerCase()]);
  if (ms > 0) return ms;
  throw new InvalidArgumentError("It must be a time, such as 90s, 10m or 2h.");
}

export const oneOf =
  <Word extends string>(words: readonly Word[]) =>
  (typed: string): Word => {
    const word = words.find((each) => each === typed.trim().toLowerCase());
    if (word) return word;
    throw new InvalidArgumentError(`It must be one of ${words.join(", ")}.`);
  };

export const repeated = (typed: string, earlier: string[] = []) => [...earlier, typed];

/** Several quoted commands would otherwise run as one, with a program that does not exist. */
export function shellCommand(words: string[]): string {
  if (words.length === 1 || !/\s/.test(words[0] ?? "")) return commandLine(words);
  throw new CommandFailure("Give the command either in one pair of quotes, or word by word");
}
