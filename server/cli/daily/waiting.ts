import type { Client, Outputs } from "../../api/client";
import { SECOND } from "../../lib/clock";
import { isDown } from "../../vast/types";
import { asFailure, CommandFailure, EXIT, refusalCode, Unreachable } from "../remote/failures";
import { until } from "../remote/poll";
import { note, progress } from "../terminal/progress";

const RESEND_MS = 30 * SECOND;

export type Instance = Outputs["instances"]["list"]["instances"][number];

export interface WaitOptions {
  wait?: boolean;
  /** Milliseconds. It implies `wait`. */
  timeout?: number;
}

export const wantsToWait = ({ wait, timeout }: WaitOptions) => wait === true || timeout !== undefined;

/** If Ctrl+C, a timeout or a failure cuts `work` short, the user is told what that leaves behind. */
export async function leaving<Result>(behind: string, work: () => Promise<Result>): Promise<Result> {
  function interrupted() {
    note(`Interrupted. ${behind}`);
    process.exit(EXIT.interrupted);
  }
  process.once("SIGINT", interrupted);
  try {
    return await work();
  } catch (error) {
    const { message, exitCode } = asFailure(error);
    throw new CommandFailure(`${message}\n${behind}`, exitCode);
  } finally {
    process.off("SIGINT", interrupted);
  }
}

/** For a call with a `requestId`, which can be sent again if its answer was lost. */
export const resending = <Reply>(send: () => Promise<Reply>) =>
  until(send, RESEND_MS).catch((error) => {
    throw error?.exitCode === EXIT.timedOut ? new Unreachable(error.message) : error;
  });

/** The manager did not refuse the call, so it may have been carried out. */
export const isUnanswered = (error: unknown) => refusalCode(error) === undefined;

/** In the order of `ids`. One that does not exist is an error. */
export async function readInstances(client: Client, ids: number[]): Promise<Instance[]> {
  const { instances } = await client.instances.list.query();
  return Promise.all(ids.map((id) => instances.find((each) => each.id === id) ?? client.instances.get.query({ id })));
}

export function stateInWords({ state, teardown, progress: done, idle, vastStatus }: Instance): string {
  if (state === "killed") return teardown === "pending" ? "killed, still billing" : state;
  if (state === "running") return idle ? "running, idle" : state;
  if (state === "stopped") return isDown(vastStatus) ? state : "stopped, going down";
  return done === null ? state : `${state} ${Math.round(done * 100)}%`;
}

/** The instances once all have settled, or as they are now if the user does not wait. */
export function awaitInstances(
  client: Client,
  ids: number[],
  isSettled: (instance: Instance) => boolean,
  options: WaitOptions,
) {
  if (!wantsToWait(options)) return readInstances(client, ids);
  return until(async () => {
    const instances = await readInstances(client, ids);
    const awaited = instances.filter((instance) => !isSettled(instance));
    if (awaited.length === 0) return instances;
    const told = awaited.map(
      (each) => `#${each.id} ${stateInWords(each)}${each.lastError ? ` (${each.lastError})` : ""}`,
    );
    progress(`Waiting: ${told.join(", ")}`);
  }, options.timeout);
}

/** It runs, or it will not without another order. */
export const hasBooted = ({ state }: Instance) => ["running", "draining", "stopped", "killed"].includes(state);

export function whyNotRunning({ id, state, killReason }: Instance): string[] {
  return state === "running" ? [] : [`Instance ${id} is ${state}${killReason ? `: ${killReason}` : ""}`];
}
