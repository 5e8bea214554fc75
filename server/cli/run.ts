import { MINUTE, SECOND } from "../lib/clock";
import { dollars, inSentences } from "../lib/text";
import { catchInterruptions, type Interruptions } from "./one-off/interruptions";
import type { RunOptions } from "./one-off/options";
import { type RunResult, runOnBestOffer } from "./one-off/run";
import type { OwnManager } from "./own-manager";
import { asFailure, CommandFailure, EXIT, NoLocalManager } from "./remote/failures";
import { type FoundManager, findManager } from "./remote/find-manager";
import { poll } from "./remote/poll";
import { printableText } from "./terminal/output";
import { note } from "./terminal/progress";

/** Longer than a restart takes, which must find its database free. */
const TAKE_OVER_AFTER_MS = 15 * SECOND;

/** A demo that happens to be running must not pass for Vast. */
async function runningManager(options: RunOptions): Promise<FoundManager | undefined> {
  try {
    const found = await findManager(options);
    return found.local?.demo && !options.demo ? undefined : found;
  } catch (error) {
    if (!(error instanceof NoLocalManager)) throw error;
  }
}

/** Finds a manager, or starts one: at first, and again should this machine's go while a rental depends on it. */
function managerKeeper(options: RunOptions, interruptions: Interruptions) {
  const leaving = new AbortController();
  let own: OwnManager | undefined;
  let standingBy: Promise<unknown> | undefined;

  /** Undefined while another command has the database, such as a `run` that began a moment earlier. */
  async function reach() {
    const running = await runningManager(options);
    if (running) return running;
    own = await (await import("./own-manager")).startOwnManager(options, interruptions);
    return own && findManager({ demo: options.demo }, own.environment);
  }

  function standBy() {
    let seenAt = Date.now();
    async function look() {
      if (await runningManager(options)) seenAt = Date.now();
      else if (Date.now() - seenAt > TAKE_OVER_AFTER_MS) await reach();
      return own;
    }
    return poll(look, { signal: leaving.signal }).catch((error) => note(asFailure(error).message));
  }

  return {
    async find() {
      const manager = await poll(reach, { signal: interruptions.signal, timeoutMs: MINUTE });
      if (!manager) throw new CommandFailure("It was interrupted", EXIT.interrupted);
      if (manager.local && !own && !options.demo) standingBy = standBy();
      return manager;
    },
    async leave() {
      leaving.abort();
      await standingBy;
      await own?.leave();
    },
  };
}

function inWords({ exitCode, problem, instanceId, dollars: spent }: RunResult): string {
  const cost = spent < 0.01 ? "under $0.01" : `about ${dollars(spent)}`;
  return inSentences(
    problem ?? `The command exited with ${exitCode}`,
    instanceId === null ? "Nothing was rented." : `Instance ${instanceId} is gone. It cost ${cost}, plus traffic.`,
  );
}

/** Exits with the command's status. Only its output goes to standard output, or with `--json`, only the result. */
export async function run(words: string[], options: RunOptions): Promise<never> {
  const interruptions = catchInterruptions();
  const keeper = managerKeeper(options, interruptions);
  const output = options.json ? process.stderr : process.stdout;
  const show = (line: string) => output.write(`${printableText(line)}\n`);
  if (options.demo) note("This is a demo on a simulated Vast: nothing is rented, and the command is only played.");
  const result: RunResult = { exitCode: EXIT.notRun, problem: null, instanceId: null, taskId: null, dollars: 0 };
  try {
    const { client } = await keeper.find();
    Object.assign(result, await runOnBestOffer({ client, interruptions, show }, words, options));
    note(inWords(result));
  } catch (error) {
    result.problem = asFailure(error).message;
    if (interruptions.signal.aborted) result.exitCode = EXIT.interrupted;
    note(result.problem);
  } finally {
    await keeper.leave();
  }
  if (options.json) console.log(JSON.stringify(result, null, 2));
  await new Promise((flushed) => process.stdout.write("", flushed));
  // A question that was interrupted still holds standard input.
  process.exit(result.exitCode);
}
