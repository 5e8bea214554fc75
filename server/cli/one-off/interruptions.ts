import { EXIT } from "../remote/failures";
import { note } from "../terminal/progress";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export type Interruptions = ReturnType<typeof catchInterruptions>;

/** Ctrl+C, a closed terminal and a closed pipe abort `signal`. None ends the process while a rental depends on it. */
export function catchInterruptions() {
  const interruption = new AbortController();
  let farewell: string | undefined;

  function interrupt(signal: string) {
    if (farewell && signal === "SIGINT") {
      note(farewell);
      process.exit(EXIT.interrupted);
    }
    if (interruption.signal.aborted) note("Please wait: whatever was rented is being destroyed.");
    interruption.abort();
  }
  for (const signal of SIGNALS) process.on(signal, interrupt);
  process.stdout.on("error", () => interruption.abort());
  process.stderr.on("error", () => {});

  return {
    signal: interruption.signal,
    /** Gives undefined at once on an interruption. Only for work that rents nothing. */
    unlessInterrupted: <Result>(work: Promise<Result>) =>
      new Promise<Result | undefined>((resolve, reject) => {
        if (interruption.signal.aborted) resolve(undefined);
        interruption.signal.addEventListener("abort", () => resolve(undefined));
        work.then(resolve, reject);
      }),
    /** From now on Ctrl+C does end the process, with these words. Undefined takes that back. */
    allowLeaving(words: string | undefined) {
      farewell = words;
    },
  };
}
