import { z } from "zod";
import { HOUR, SECOND, systemClock } from "../../lib/clock";
import { withTimeout } from "../../lib/timeout";
import type { Account } from "../model/account";
import type { SimulatorOptions } from "../model/options";
import { noise } from "../model/random";
import type { Rental } from "../model/rental";
import { logPhase, logWork, PARAMETERS_GB, type Phase } from "./cuzk-logs";
import { cuzkStatus, type Prover } from "./cuzk-status";
import type { LogFiles } from "./log-files";
import { answerExec, type Command, commandSchema, SCRIPT_VERSION } from "./orders";
import { TaskSlots, taskOrders } from "./tasks";

export type WorkerTiming = Pick<SimulatorOptions, "pace" | "phaseSeconds" | "heartbeatSeconds">;

const REQUEST_TIMEOUT_MS = 15 * SECOND;
const INPUT_GB_PER_PROOF = 0.05;
const replyData = z
  .object({ state: z.string(), wantStatus: z.boolean(), commands: z.array(commandSchema), tasks: z.boolean() })
  .extend(taskOrders.shape)
  .partial();
const replySchema = z.object({ result: z.object({ data: replyData }) });

/** One boot of a CuZK worker. It reports to the manager over HTTP, in real time. */
export class Worker {
  readonly boot: number;
  private readonly stopping = new AbortController();
  private nap = new AbortController();
  private draining = false;
  private wantStatus = false;
  private obeyed: number | undefined;
  private updating = false;
  private starts = 0;
  private bootId = "";
  /** Its job has a setup and no `run`, so it proves nothing and waits for tasks. */
  private onlyTasks = false;
  private tasksWait = false;
  private readonly slots = new TaskSlots();

  constructor(
    private readonly account: Account,
    private readonly rental: Rental,
    private readonly logs: LogFiles,
    private readonly timing: WorkerTiming,
  ) {
    this.boot = rental.boots;
  }

  stop(): void {
    this.stopping.abort();
    this.wake();
  }

  wake(): void {
    this.nap.abort();
  }

  /** Resolves once the worker is stopped, dismissed or drained. */
  async run(): Promise<void> {
    try {
      do {
        await this.startUp();
        await (this.onlyTasks ? this.workOnTasks() : this.work());
      } while (!this.draining);
      await this.report("drained");
    } catch (error) {
      if (!this.stopping.signal.aborted) throw error;
    }
  }

  private async startUp(): Promise<void> {
    const { rental } = this;
    rental.activity = "idle";
    this.updating = false;
    this.bootId = `${rental.id}-boot-${this.boot}-${this.starts++}`;
    await this.report("register", { label: `C.${rental.id}`, bootId: this.bootId, script: SCRIPT_VERSION });
    // It runs none of the commands, but the manager takes this as the moment at which they reach it.
    const job = await this.request("/worker/job").catch(() => undefined);
    this.onlyTasks = /^setup='[^']/m.test(job?.text ?? "") && /^benchmark=''\nrun=''$/m.test(job?.text ?? "");
    if (this.onlyTasks) {
      await this.report("paramsDone");
      return this.report("running");
    }
    if (!rental.hasParameters) await this.pass("fetch");
    rental.hasParameters = true;
    await this.report("paramsDone");
    await this.pass("benchmark");
    await this.report("benchDone", { rate: rental.traits.trueRate });
    await this.pass("start");
    await this.report("running");
    rental.hurried = false;
  }

  private async pass(phase: Phase): Promise<void> {
    const { rental } = this;
    rental.activity = phase;
    const length = this.phaseSeconds(phase) * SECOND;
    const endsAt = performance.now() + length;
    for (let before = 0; ; ) {
      const left = rental.hurried ? 0 : Math.max(0, endsAt - performance.now());
      const progress = left === 0 ? 1 : 1 - left / length;
      logPhase(this.logs, rental, phase, before, progress);
      if (phase === "fetch") this.account.transfer(rental, { down: (progress - before) * PARAMETERS_GB });
      before = progress;
      if (progress === 1) return this.shipLogs();
      await this.heartbeat(phase === "start" ? {} : { progress });
      if (!rental.hurried) await this.pause(endsAt - performance.now());
    }
  }

  private phaseSeconds(phase: Phase): number {
    const { id, row } = this.rental;
    const { phaseSeconds, pace = 1 } = this.timing;
    const luck = noise(id, 0);
    const linkSeconds = (PARAMETERS_GB * 8000) / row.inet_down;
    const simulated = {
      fetch: Math.max((30 + 15 * luck) * 60, linkSeconds),
      benchmark: (27 + 6 * luck) * 60,
      start: (1 + luck) * 60,
    };
    return phaseSeconds?.[phase] ?? simulated[phase] / pace;
  }

  /** Output is never paced, so the rate that the manager measures on its own clock is the true one. */
  private async work(): Promise<void> {
    const { rental } = this;
    const { id, row, traits } = rental;
    rental.activity = "work";
    const startedAt = performance.now();
    const hardware = { id, gpus: row.num_gpus, memoryBytes: Math.round(row.cpu_ram * 1e6) };
    let prover: Prover = { ...hardware, rate: traits.trueRate, completed: 0, uptimeSeconds: 0 };
    for (let last = false; !last; ) {
      last = this.draining || this.updating;
      const uptimeSeconds = (performance.now() - startedAt) / SECOND;
      const rate = rental.activity === "work" ? traits.trueRate : 0;
      const proofs = (rate * (uptimeSeconds - prover.uptimeSeconds) * SECOND) / HOUR;
      const before = prover;
      prover = { ...hardware, rate: traits.trueRate, completed: before.completed + proofs, uptimeSeconds };
      logWork(this.logs, before, prover);
      if (last) this.logs.write("curio", "harmonytask: cordoned, last task finished");
      this.account.transfer(rental, { down: proofs * INPUT_GB_PER_PROOF });
      await this.heartbeat({ completed: prover.completed, ...(this.wantStatus && { status: cuzkStatus(prover) }) });
      await this.syncTasks();
      last &&= this.slots.count === 0;
      if (!last) await this.pause();
    }
  }

  private async workOnTasks(): Promise<void> {
    for (;;) {
      await this.heartbeat({});
      await this.syncTasks();
      this.rental.activity = this.slots.count > 0 ? "work" : "idle";
      if ((this.draining || this.updating) && this.slots.count === 0) return;
      await this.pause(this.slots.msToNextEnd());
    }
  }

  private async syncTasks(): Promise<void> {
    if (!this.tasksWait && this.slots.count === 0) return;
    const held = this.slots.report();
    const reply = await this.send("syncTasks", { bootId: this.bootId, held });
    if (typeof reply === "object") this.slots.follow(held, reply);
  }

  private async heartbeat(input: object): Promise<void> {
    const reply = await this.send("heartbeat", { ...input, script: SCRIPT_VERSION, done: this.obeyed });
    if (typeof reply === "object") {
      this.wantStatus = reply.wantStatus ?? false;
      this.tasksWait = reply.tasks ?? false;
      for (const command of reply.commands ?? []) await this.obey(command);
    }
    if (reply !== "away") await this.shipLogs();
  }

  private async obey(command: Command): Promise<void> {
    const { rental } = this;
    if (command.id === this.obeyed) return;
    this.obeyed = command.id;
    if (command.name === "update") this.updating = true;
    if (command.name === "exec") await this.send("execDone", answerExec(rental, command));
    if (command.name === "restart") {
      this.logs.write("curio", "restarted, as the manager asks");
      rental.activity = "work";
    }
  }

  /** A refused chunk is dropped: logs must never hold up the work. */
  private shipLogs(): Promise<void> {
    return this.logs.ship(async (chunk) => (await this.send("pushLogs", chunk)) !== "away");
  }

  private async report(procedure: string, input: object = {}): Promise<void> {
    while (typeof (await this.send(procedure, input)) !== "object") await this.pause();
  }

  private async send(procedure: string, input: object) {
    const reply = await this.post(procedure, input).catch(() => "away" as const);
    if (typeof reply === "object") {
      if (reply.state === "draining") this.draining = true;
      if (reply.state === "killed" || reply.state === "stopped") {
        this.rental.activity = "idle";
        this.stop();
      }
    }
    this.stopping.signal.throwIfAborted();
    return reply;
  }

  private async post(procedure: string, input: object) {
    const { status, text } = await this.request(`/api/trpc/instances.${procedure}`, JSON.stringify(input));
    if (status === 200) return replySchema.safeParse(JSON.parse(text)).data?.result.data ?? {};
    return status >= 500 || status === 429 ? "away" : "refused";
  }

  private async request(path: string, body?: string) {
    const { env, offline } = this.rental;
    if (offline) throw new Error("The host is offline");
    this.stopping.signal.throwIfAborted();
    return withTimeout(REQUEST_TIMEOUT_MS, this.stopping.signal, async (signal) => {
      const response = await fetch(`${env.VAST_MANAGER_URL?.replace(/\/$/, "")}${path}`, {
        method: body === undefined ? "GET" : "POST",
        headers: { authorization: `Bearer ${env.VAST_MANAGER_TOKEN}`, "content-type": "application/json" },
        body,
        signal,
      });
      return { status: response.status, text: await response.text() };
    });
  }

  private async pause(atMostMs = Infinity): Promise<void> {
    // Each worker keeps its own beat, so that a fleet does not report in step.
    const beat = (this.timing.heartbeatSeconds ?? 2) * SECOND * (0.9 + 0.2 * noise(this.rental.id, 1));
    this.stopping.signal.throwIfAborted();
    this.nap = new AbortController();
    await systemClock.sleep(Math.max(0, Math.min(beat, atMostMs)), this.nap.signal).catch(() => {});
    this.stopping.signal.throwIfAborted();
  }
}
