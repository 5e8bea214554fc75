import { type Command, InvalidArgumentError } from "commander";

/** Adds the options that say which manager is meant, and `--json`. */
export function withManagerOptions(command: Command): Command {
  return command
    .option(
      "--url <url>",
      "the manager's address; else VAST_MANAGER_URL, else the one running on this directory's data",
    )
    .option("--token <token>", "overrides VAST_MANAGER_TOKEN")
    .option("--demo", "use the demo on this directory's data")
    .option("--json", "print JSON");
}

/** Takes `$1.50`, `1,50` and `$1.50/h`. NaN for anything else. */
export function dollarsIn(typed: string): number {
  const bare = typed
    .trim()
    .replace(/^\$\s*|\s*\/\s*(h|hr|hour)$/gi, "")
    .replace(/,(?=\d\d?$)/, ".");
  return /^(\d+\.?\d*|\.\d+)$/.test(bare) ? Number(bare) : Number.NaN;
}

export function dollarAmount(typed: string): number {
  const dollars = dollarsIn(typed);
  if (dollars > 0) return dollars;
  throw new InvalidArgumentError("It must be an amount of dollars, such as 1.50.");
}

export const amountIn = (unit: RegExp, example: string) => (typed: string) => {
  const amount = Number(typed.trim().replace(unit, "").replace(",", "."));
  if (amount > 0 && Number.isFinite(amount)) return amount;
  throw new InvalidArgumentError(`It must be a number, such as ${example}.`);
};

export const gigabytes = amountIn(/\s*gb?$/i, "50");
export const hours = amountIn(/\s*h(ours?)?$/i, "1.5");

/** As with `docker run`, a name by itself passes on this shell's value, which then stays out of its history. */
export function withVariable(typed: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [name = "", ...rest] = typed.split("=");
  const value = rest.length > 0 ? rest.join("=") : process.env[name];
  if (value === undefined) throw new InvalidArgumentError(`${name} is not set here. Write ${name}=value.`);
  return { ...earlier, [name]: value };
}
