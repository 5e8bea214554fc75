import { note } from "../terminal/progress";
import { askOnTerminal } from "../terminal/prompt";
import { CommandFailure, EXIT } from "./failures";

export interface ConfirmOptions {
  yes?: boolean;
}

/** Shows what is at stake, and returns only with consent. Without a terminal, only `--yes` gives it. */
export async function confirm({ yes }: ConfirmOptions, stakes: string[], question: string): Promise<void> {
  for (const line of stakes) note(line);
  if (yes) return;
  if (!process.stdin.isTTY) {
    throw new CommandFailure(
      "Nothing was done. There is no terminal to ask on, so this needs --yes.",
      EXIT.notConfirmed,
    );
  }
  if (/^y(es)?$/i.test(await askOnTerminal(`${question} [y/N] `))) return;
  throw new CommandFailure("Nothing was done.", EXIT.notConfirmed);
}
