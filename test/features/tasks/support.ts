import { WORKLOAD } from "../../support/fleet";
import { startAutopilot } from "../autopilot/scaler/support";

const base64 = (text) => Buffer.from(text).toString("base64");

/** Plays the worker script's part, for an instance that has registered with this boot. */
function playWorker(worker) {
  const played = Object.assign(worker, {
    bootId: "first",
    held: [],
    /** Reports what it holds, and takes what it is given. */
    async sync() {
      const reply = await worker.report("syncTasks", { bootId: played.bootId, held: played.held });
      const going = played.held.filter(({ id, attempt, ended }) => !ended && !reply.stop.includes(`${id}.${attempt}`));
      played.held = [...going, ...reply.start].map(({ id, attempt }) => ({ id, attempt }));
      return reply;
    },
    ids: () => played.held.map(({ id }) => id),
    /** Ends every task that it holds. */
    finish(exitCode = 0, { seconds = 1e6, output = "", timedOut = false } = {}) {
      played.held = played.held.map((task) => ({
        ...task,
        base64: base64(output),
        ended: { exitCode, seconds, timedOut },
      }));
      return played.sync();
    },
    beat: () => worker.report("heartbeat", { script: 4 }),
    async boot(bootId = "first", script = 4) {
      Object.assign(played, { bootId, held: [] });
      await worker.report("register", { bootId, script });
      await worker.report("paramsDone");
      await worker.report("running");
      return played;
    },
  });
  return played;
}

/** A fleet in virtual time whose workers are played by the test. */
export async function startQueue(options = {}) {
  const fleet = await startAutopilot({ offers: 0, ...options });
  const { api } = fleet;
  return Object.assign(fleet, {
    submit(count, more = {}) {
      const tasks = Array.from({ length: count }, (_, index) => ({ command: `job ${index + 1}` }));
      return api.mutate("tasks.submit", { workload: WORKLOAD, tasks, ...more });
    },
    worker: async (offer = {}, deploy = {}) => playWorker(await fleet.rent(offer, deploy)).boot(),
    /** Takes what the scaler has rented to `running`. */
    async bootAll() {
      await fleet.tick();
      const workers = [];
      for (const { id, vastId } of await fleet.instances("loading")) {
        const { mutate } = fleet.as(fleet.vast.rental(vastId).env.VAST_MANAGER_TOKEN);
        const report = (name, input = {}) => mutate(`instances.${name}`, input);
        workers.push(await playWorker({ id, vastId, report }).boot());
      }
      return workers;
    },
    task: (id) => api.query("tasks.get", { id }),
    taskStates: async () => (await api.query("tasks.list")).tasks.map(({ state }) => state),
    batch: async (batchId = 1) => (await api.query("tasks.batches", { batchId })).batches[0],
    sweep: () => fleet.runJob("tasks"),
  });
}
