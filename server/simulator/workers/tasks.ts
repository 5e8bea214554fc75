import { z } from "zod";
import { SECOND } from "../../lib/clock";

const order = z.object({ id: z.number(), attempt: z.number(), seconds: z.number(), command: z.string() });
export const taskOrders = z.object({ start: z.array(order), stop: z.array(z.string()) });

/** For a command that names no time. */
const USUAL_SECONDS = 8;
const TERMINATED = 143;

interface Played {
  id: number;
  attempt: number;
  startedAt: number;
  endsAt: number;
  exitCode: number;
  timedOut: boolean;
  /** The bytes of its output that the manager has. */
  sent: number;
}

const keyOf = ({ id, attempt }: { id: number; attempt: number }) => `${id}.${attempt}`;

function outputOf({ id, attempt, startedAt, endsAt, exitCode }: Played, now: number): string {
  const seconds = Math.floor((Math.min(now, endsAt) - startedAt) / SECOND);
  const steps = Array.from({ length: seconds }, (_, step) => `Step ${step + 1} done\n`);
  const end = now < endsAt ? "" : exitCode === 0 ? "Finished\n" : `Error: ended with status ${exitCode}\n`;
  return `Task ${id}, attempt ${attempt}. This worker is simulated, and runs no command.\n${steps.join("")}${end}`;
}

/** The tasks of a worker with no shell. Of a command it heeds only `sleep SECONDS` and `exit STATUS`. */
export class TaskSlots {
  private readonly held = new Map<string, Played>();

  get count(): number {
    return this.held.size;
  }

  msToNextEnd(): number {
    const now = performance.now();
    return Math.min(...[...this.held.values()].flatMap(({ endsAt }) => (endsAt > now ? endsAt - now : [])));
  }

  report() {
    const now = performance.now();
    return [...this.held.values()].map((task) => {
      const { id, attempt, sent: offset, exitCode, timedOut, startedAt, endsAt } = task;
      const ended = now >= endsAt ? { exitCode, timedOut, seconds: (endsAt - startedAt) / SECOND } : undefined;
      return { id, attempt, offset, base64: btoa(outputOf(task, now).slice(offset)), ended };
    });
  }

  /** Takes the manager's answer to a report. */
  follow(reported: ReturnType<TaskSlots["report"]>, { start = [], stop = [] }: Partial<z.infer<typeof taskOrders>>) {
    for (const each of reported) {
      const task = this.held.get(keyOf(each));
      if (task) task.sent += atob(each.base64).length;
      if (each.ended || stop.includes(keyOf(each))) this.held.delete(keyOf(each));
    }
    for (const { id, attempt, seconds: timeout, command: encoded } of start) {
      const command = Buffer.from(encoded, "base64").toString();
      const seconds = Number(/\bsleep +(\d+(\.\d+)?)/.exec(command)?.[1] ?? USUAL_SECONDS);
      const timedOut = seconds > timeout;
      const exitCode = timedOut ? TERMINATED : Number(/\bexit +(\d{1,3})\b/.exec(command)?.[1] ?? 0);
      const startedAt = performance.now();
      const endsAt = startedAt + Math.min(seconds, timeout) * SECOND;
      this.held.set(keyOf({ id, attempt }), { id, attempt, startedAt, endsAt, exitCode, timedOut, sent: 0 });
    }
  }
}
