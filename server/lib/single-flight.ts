export interface SingleFlight {
  /** Settles after a run that began after this call, so work saved during a run is never missed. Runs never overlap. */
  run(): Promise<void>;
  /** Runs unless a run is under way, and does not wait for that one. */
  runIfIdle(): Promise<void>;
  /** Settles when no run is under way or booked. */
  idle(): Promise<void>;
}

export function singleFlight(task: () => Promise<void>, onError: (error: unknown) => void): SingleFlight {
  let running: Promise<void> | null = null;
  let booked: Promise<void> | null = null;

  function run() {
    booked ??= (running ?? Promise.resolve()).then(async () => {
      running = booked;
      booked = null;
      await task().catch(onError);
      running = null;
    });
    return booked;
  }

  return {
    run,
    runIfIdle: async () => (running || booked ? undefined : run()),
    async idle() {
      while (running || booked) await (booked ?? running);
    },
  };
}
