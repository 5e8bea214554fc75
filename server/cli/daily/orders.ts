import { sum } from "../../lib/sum";
import { instancesInWords, perHour } from "../../lib/text";
import { isDown } from "../../vast/types";
import { type ConfirmOptions, confirm } from "../remote/confirm";
import { asFailure, CommandFailure } from "../remote/failures";
import type { FoundManager } from "../remote/find-manager";
import { type OutputOptions, print } from "../terminal/output";
import { instanceTable } from "./ls";
import {
  awaitInstances,
  hasBooted,
  type Instance,
  isUnanswered,
  leaving,
  readInstances,
  type WaitOptions,
  wantsToWait,
  whyNotRunning,
} from "./waiting";

interface OrderOptions extends OutputOptions, ConfirmOptions, WaitOptions {
  reason?: string;
}

interface Order {
  /** What needs consent, if anything does. */
  stakes?(instances: Instance[]): string;
  isSettled(instance: Instance): boolean;
  whyFailed?(instance: Instance): string[];
}

const ORDERS = {
  stop: { isSettled: ({ state, vastStatus }) => state !== "stopped" || isDown(vastStatus) },
  start: {
    stakes: (all) => `Once started, ${instancesInWords(all)} will bill ${perHour(sum(all, (each) => each.dphTotal))}.`,
    isSettled: hasBooted,
    whyFailed: whyNotRunning,
  },
  kill: {
    stakes: (all) => `This destroys ${instancesInWords(all)}, with whatever is on disk.`,
    isSettled: ({ teardown }) => teardown !== "pending",
  },
} satisfies Record<string, Order>;
export type OrderName = keyof typeof ORDERS;

export const giveOrder = (name: OrderName) => (manager: FoundManager, ids: number[], options: OrderOptions) =>
  carryOut(manager, name, ids, options);

/** An id that does not exist stops them all, as it may be a slip. A refusal for one instance does not. */
async function carryOut({ client }: FoundManager, name: OrderName, ids: number[], options: OrderOptions) {
  const { stakes, isSettled, whyFailed }: Order = ORDERS[name];
  const before = await readInstances(client, ids);
  if (stakes) await confirm(options, [...instanceTable(before), stakes(before)], "Go ahead?");

  const ordered: number[] = [];
  const refused: { id: number; message: string; exitCode: number }[] = [];
  await leaving("Not every order may have been saved. It is safe to repeat this.", async () => {
    for (const id of ids) {
      try {
        await client.instances[name].mutate({ id, reason: options.reason });
        ordered.push(id);
      } catch (error) {
        if (isUnanswered(error)) throw error;
        const { message, exitCode } = asFailure(error);
        refused.push({ id, message, exitCode });
      }
    }
  });

  const instances = await leaving("The orders are saved, and the manager goes on with them.", () =>
    awaitInstances(client, ordered, isSettled, options),
  );
  print(options, { instances, refused }, instances.length > 0 ? instanceTable(instances) : []);
  const problems = refused.map(({ id, message }) => `#${id}: ${message}`);
  if (wantsToWait(options) && whyFailed) problems.push(...instances.flatMap(whyFailed));
  if (problems.length > 0) throw new CommandFailure(problems.join("\n"), refused[0]?.exitCode);
}
