import type { Command } from "commander";
import { asFailure, CommandFailure } from "../remote/failures";
import { type FoundManager, findManager } from "../remote/find-manager";
import { withManagerOptions } from "../remote/options";
import { note } from "../terminal/progress";
import { duration } from "./arguments";
import { outlastClosedOutput } from "./closed-output";

/**
 * Has `command` find its manager and call `run` with that, its arguments and its options.
 * With `failureCode`, all its own failures exit alike, and so leave the other codes to a remote command.
 */
export function runsOnManager<Given extends unknown[]>(
  command: Command,
  run: (manager: FoundManager, ...given: Given) => Promise<void>,
  failureCode?: number,
): void {
  if (failureCode) command.exitOverride(({ exitCode }) => process.exit(exitCode && failureCode));
  withManagerOptions(command).action(async () => {
    outlastClosedOutput();
    const options = command.optsWithGlobals();
    try {
      const manager = await findManager(options);
      if (manager.local?.demo && !options.demo) note("This is the demo: nothing is really rented.");
      await run(manager, ...([...command.processedArgs, options] as Given));
    } catch (error) {
      throw failureCode ? new CommandFailure(asFailure(error).message, failureCode) : error;
    }
  });
}

export const withYes = (command: Command, help = "go ahead without asking") => command.option("-y, --yes", help);

export const withWait = (command: Command, until: string) =>
  command
    .option("--wait", `wait until ${until}`)
    .option("--timeout <time>", "wait, but for no longer than this, such as 90s or 10m", duration);
