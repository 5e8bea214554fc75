import { setMaxListeners } from "node:events";
import { sendReport, type Worker } from "./calls";
import { spread } from "./figures";

const TICK_MS = 1_000;
const TICKS_PER_HEARTBEAT = 5;
const TICKS_PER_LINE = 2;
const LINE = "2026-03-02T12:00:00.000Z INFO cuzk_core::pipeline: partition proved job=job-24d3ebf5 gpu_ms=12145\n";

/** The present worker script, which rests when it may, and the last one that cannot. */
export const SCRIPTS = { present: 5, restless: 4 };

/** Kept between loads, since the manager keeps it too. */
const pasts = new WeakMap<Worker, { began: number; sent: number }>();

/** Plays the main loop of `public/worker.sh` for each worker, whose job writes a line every 2 s. */
export function keepWorking(workers: Worker[], script = SCRIPTS.present, publicUrl?: string) {
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  let tally = { since: performance.now(), calls: 0, failed: 0, waits: [] as number[] };

  async function call(worker: Worker, name: string, input: object) {
    const sentAt = performance.now();
    tally.calls++;
    try {
      const body = await sendReport(worker, name, input, { agent: false, signal: ending.signal });
      if (!("rest" in input)) tally.waits.push(performance.now() - sentAt);
      return JSON.parse(body).result.data;
    } catch {
      tally.failed++;
      return {};
    }
  }

  function loopOf(worker: Worker, index: number) {
    const past = pasts.get(worker) ?? { began: Date.now(), sent: 0 };
    pasts.set(worker, past);
    // Real workers start at different times. Rests keep that spread, once they have it.
    let [ticks, asleep, written] = [0, index % 20, past.sent];
    let [isBusy, mayRest, isDue] = [false, false, false];

    const chunk = () => ({
      source: "run",
      offset: past.sent * LINE.length,
      base64: btoa(LINE.repeat(written - past.sent)),
    });
    const fields = () => ({
      script,
      url: publicUrl ?? worker.url,
      completed: Math.floor(((Date.now() - past.began) / 3_600_000) * (45 + (worker.id % 10))),
      ...{ gpuUtil: 90 + (ticks % 10), gpuTemp: 60 + (ticks % 7), gpuBusyAgo: 0, diskUsed: 0.412 },
    });

    async function act() {
      const isTurn = ticks % TICKS_PER_HEARTBEAT === 1;
      const upTo = written;
      if (mayRest && (isTurn || isDue)) {
        const reply = await call(worker, "heartbeat", { ...fields(), rest: true, logs: [chunk()] });
        if (reply.logsStored) past.sent = upTo;
        [mayRest, isDue] = [reply.rested === true, true];
        return;
      }
      if (isTurn || isDue) {
        const reply = await call(worker, "heartbeat", fields());
        [mayRest, isDue] = [script >= SCRIPTS.present && reply.restSeconds > 0, false];
      }
      if (ticks % TICKS_PER_LINE === 0 && (await call(worker, "pushLogs", chunk())).state) past.sent = upTo;
    }

    return () => {
      if (asleep-- > 0) return;
      if (++ticks % TICKS_PER_LINE === 0) written++;
      if (isBusy) return;
      isBusy = true;
      void act().finally(() => (isBusy = false));
    };
  }

  const loops = workers.map(loopOf);
  const began = performance.now();
  let turns = 0;
  const timer = setInterval(() => {
    // Timers run late, so the count is from the clock.
    while (turns < ((performance.now() - began) / TICK_MS) * loops.length) loops[turns++ % loops.length]?.();
  }, 1);

  return {
    /** Since it was last asked. The waits are those of calls that do not rest. */
    takeTally() {
      const { since, calls, failed, waits } = tally;
      tally = { since: performance.now(), calls: 0, failed: 0, waits: [] };
      return { perSecond: Math.round((1000 * calls) / (tally.since - since)), failed, ms: spread(waits) };
    },
    stop() {
      clearInterval(timer);
      ending.abort();
    },
  };
}

/** By then every worker has begun, and has rested once. */
export const WARM_UP_MS = 45_000;
