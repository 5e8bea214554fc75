import type { Store } from "../../store";
import { dropCommand } from "../../store/instances";
import type { Instance } from "../../store/schema";
import type { Command } from "../../store/shapes/vitals";
import { isHeldBack } from "./unlist";

/** What a heartbeat's reply carries. A command is repeated until the worker names it as `done`. */
export async function commandsFor(
  { db, clock }: Store,
  instance: Instance,
  done: number | undefined,
): Promise<Command[]> {
  const { id, command } = instance;
  if (!command || isHeldBack(instance, clock.now())) return [];
  if (done !== command.id) return [command];
  await dropCommand(db, id, command);
  return [];
}
