import { announceDemand } from "../../server/features/autopilot/demand/watch";
import { createRunner } from "../../server/features/autopilot/scaler/runner";
import { raiseCondition } from "../../server/store";
import { showAddress } from "../features/endpoints/support";
import { startQueue } from "../features/tasks/support";
import { WORKLOAD } from "../support/fleet";

/** The other team's workload. All that it writes holds this word. */
export const OTHER = "zebra";

/** Gives a workload one of nearly everything, in no time by the clock, and returns their ids. */
export async function populate(fleet, name, dph) {
  const { api, vast } = fleet;
  const workload = name;
  const setEnv = { API_SECRET: `secret-of-${name}` };
  await api.mutate("workloads.save", { name, image: `example/${name}:1`, ports: [8000], setEnv });
  const worker = await fleet.worker({ dph_total: dph }, { workload, requestId: `deploy of ${name}` });
  const spare = await fleet.run({ offer: { dph_total: dph }, deploy: { workload } });
  const { id, vastId, machineId } = worker;
  showAddress(fleet, vastId, "203.0.113.7", 40_000 + id);
  await worker.report("pushLogs", { source: "run", text: `${name} logs in with secret-of-${name}\n` });
  await worker.beat();

  const { execId } = await api.mutate("instances.exec", { id, command: `echo ${name}` });
  await worker.report("execDone", { id: execId, exitCode: 0, base64: btoa(name) });
  const tasks = [1, 2, 3].map((place) => ({ command: `${name} ${place}` }));
  const { batchId, ids } = await api.mutate("tasks.submit", { workload, name, tasks, requestId: `tasks of ${name}` });
  await worker.sync();
  await worker.finish(0, { output: `${name} is done\n` });

  await api.mutate("workloads.save", { name, image: `example/${name}:2` });
  await api.mutate("workloads.rollout", { name });
  await api.mutate("workloads.pauseRollout", { name });
  await api.mutate("scaler.configure", { workload, mode: "suggest", minInstances: 3 });
  vast.addOffer({ dph_total: dph });
  await announceDemand(fleet.services);
  await createRunner(fleet.services, name)();
  const { suggestions } = await api.query("scaler.get", { workload });
  await raiseCondition(fleet.services, { kind: "start_failed", instanceId: id, message: `${name} did not start` });
  await raiseCondition(fleet.services, { kind: "rollout_stopped", workload, message: `${name} went wrong` });
  const { offerId } = await fleet.instance(id);
  return {
    name,
    worker,
    spare,
    id,
    machineId,
    offerId,
    execId,
    batchId,
    taskId: ids[0],
    suggestionId: suggestions[0].id,
  };
}

/** A fleet with `render` in full use, and a token that is limited to it. */
export async function startOwnTeam() {
  const fleet = await startQueue();
  const own = await populate(fleet, WORKLOAD, 0.25);
  const made = await fleet.api.mutate("tokens.create", { name: "team", role: "operator", workloads: [WORKLOAD] });
  return { fleet, own, token: made.token, limited: fleet.as(made.token) };
}

/** For each procedure that names something of a workload's, inputs that name this team's. */
export function callsAbout({ name, id, spare, execId, batchId, taskId, suggestionId, offerId }) {
  const workload = name;
  const each = (paths, ...inputs) => paths.split(" ").flatMap((path) => inputs.map((input) => [path, input]));
  return {
    queries: [
      ...each("instances.get costs.instance cuzk.status history.instance logs.read", { id }),
      ...each("logs.read", { id: -taskId }),
      ...each("instances.execResult", { execId }),
      ...each("tasks.get tasks.log", { id: taskId }),
      ...each("tasks.list", { instanceId: id }),
      ...each("tasks.list tasks.batches", { workload }, { batchId }),
      ...each("costs.report demand.get hosts.results offers.search offers.best", { workload }),
      ...each("scaler.get scaler.history scaler.decisions", { workload }),
      ...each("offers.review", { workload, offerIds: [offerId] }),
      ...each("deploy.find", { workload, requestId: "nightly" }),
      ...each("costs.workload workloads.revisions", { name }),
    ],
    /** In an order in which most succeed. */
    mutations: [
      ...each("instances.pin instances.forgetHostKey cuzk.forgetHostKey logs.fetchContainerLog", { id }),
      ...each("instances.exec", { id, command: "ls" }),
      ...each("instances.attachSshKey", { id, publicKey: `ssh-ed25519 ${"A".repeat(68)}` }),
      ...each("instances.setLimits", { id, limits: { maxHours: 5 } }),
      ...each("instances.acceptPriceIncrease instances.rejectPriceIncrease", { id, proposalId: 1 }),
      ...each("scaler.reject scaler.approve", { id: suggestionId }),
      ...each("scaler.configure", { workload, maxInstances: 9 }),
      ...each("tasks.submit", { workload, tasks: [{ command: "ls" }] }),
      ...each("tasks.cancel tasks.retry", { ids: [taskId] }, { batchId }),
      ...each("demand.configure", { workload, source: "tasks", staleSeconds: 77 }),
      ...each("demand.report", { workload, queued: 1, running: 0 }),
      ...each("deploy.create", { workload, offerId }),
      ...each("workloads.resumeRollout workloads.pauseRollout workloads.cancelRollout workloads.rollout", { name }),
      ...each("workloads.createEnrolmentToken workloads.revokeEnrolmentToken workloads.resume", { name }),
      ...each("workloads.save", { name, image: "example/new:3" }),
      ...each("instances.restart instances.reboot instances.drain", { id }),
      ...each("instances.stop instances.start instances.kill", { id: spare.id }),
    ],
  };
}

/** Queries that name nothing, and that a limited token gets its own part of. */
export const LISTS = [
  ...["auth.session", "costs.outlook", "costs.report", "events.list", "fleet.status", "hosts.results"],
  ...["instances.list", "instances.summary", "scaler.list", "tasks.batches", "tasks.list"],
  ...["workloads.list", "workloads.presets", "workloads.rollouts"],
];

export async function get(fleet, path, token) {
  const response = await fetch(fleet.url + path, { headers: { authorization: `Bearer ${token}` }, redirect: "manual" });
  return { status: response.status, text: await response.text() };
}
