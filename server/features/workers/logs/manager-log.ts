import type { Feature } from "../../../core/monitor/jobs";
import { singleFlight } from "../../../lib/single-flight";
import { appendLog } from "./append";
import { MANAGER_LOG } from "./protocol";

const FLUSH_EVERY_MS = 500;
/** While the database is away, older lines are left to stdout. */
const MOST_WAITING = 2_000;

/** Copies every replica's log into the database, with the level as the source. */
export const managerLog: Feature = (services) => {
  const waiting: { level: string; text: string }[] = [];

  function keep(json: string) {
    // Masking a secret can break the JSON around it.
    const { level = "info", msg = "", time: _, ...details } = parseOr(json);
    const fields = Object.entries(details).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
    if (waiting.push({ level, text: `${msg}${fields.join("")}\n` }) > MOST_WAITING) waiting.shift();
  }

  async function flush() {
    for (let first = waiting[0]; first; first = waiting[0]) {
      const source = first.level;
      const end = waiting.findIndex((line) => line.level !== source);
      const run = waiting.splice(0, end < 0 ? waiting.length : end);
      const data = run.map((line) => line.text).join("");
      await appendLog(services, { id: MANAGER_LOG, bootId: null }, { source, data }).catch((error) => {
        waiting.unshift(...run);
        waiting.splice(0, waiting.length - MOST_WAITING);
        throw error;
      });
    }
  }

  // Logging a failure to store the log would only add to it.
  const flusher = singleFlight(flush, () => {});
  const timer = setInterval(flusher.runIfIdle, FLUSH_EVERY_MS);
  services.logLines.on("line", keep);
  return {
    stop() {
      clearInterval(timer);
      services.logLines.off("line", keep);
      return flusher.run();
    },
  };
};

function parseOr(json: string): { level?: string; msg?: string; time?: string } {
  try {
    return JSON.parse(json);
  } catch {
    return { msg: json.trim() };
  }
}
