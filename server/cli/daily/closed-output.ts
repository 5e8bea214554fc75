const closed = new AbortController();

/** Aborted once nobody reads standard output, as after `| head`. */
export const outputClosed = closed.signal;

/** Only following ends on a closed pipe. Orders must all go out, whoever reads of them. */
export function outlastClosedOutput(): void {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
    closed.abort();
  });
  process.stderr.on("error", () => {});
}
