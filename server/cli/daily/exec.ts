import { SECOND } from "../../lib/clock";
import { EXEC_LIMITS } from "../../store/shapes/execs";
import { CommandFailure, EXIT } from "../remote/failures";
import type { FoundManager } from "../remote/find-manager";
import { until } from "../remote/poll";
import { type OutputOptions, print, printableText } from "../terminal/output";
import { note, progress } from "../terminal/progress";
import { shellCommand } from "./arguments";
import { leaving } from "./waiting";

export async function exec(
  { client }: FoundManager,
  id: number,
  words: string[],
  options: OutputOptions & { timeout?: number },
) {
  const timeoutSeconds = options.timeout && options.timeout / SECOND;
  const { execId } = await client.instances.exec.mutate({ id, command: shellCommand(words), timeoutSeconds });
  const result = await leaving(`Command ${execId} may still run on instance ${id}, until its timeout.`, () =>
    until(async () => {
      const now = await client.instances.execResult.query({ execId });
      if (now.done) return now;
      // In a script, standard error is read as the command's own.
      if (process.stderr.isTTY) progress(`Waiting for instance ${id}, which takes the command at its next heartbeat`);
    }),
  );
  if (options.json) print(options, { execId, ...result }, []);
  else process.stdout.write(process.stdout.isTTY ? printableText(result.output) : result.output);
  if (result.truncated) note(`Only the last ${EXEC_LIMITS.outputBytes / 1024} KiB of the output were kept.`);
  if (result.error) throw new CommandFailure(result.error);
  if (result.timedOut) note("The command ran out of time. --timeout gives it more.");
  process.exitCode = result.timedOut ? EXIT.timedOut : (result.exitCode ?? EXIT.notRun);
}
