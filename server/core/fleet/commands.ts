import type { Db } from "../../store";
import { dropCommand } from "../../store/instances";
import type { Instance } from "../../store/schema";
import type { Command } from "../../store/shapes/vitals";

/** What a heartbeat's reply carries. A command is repeated until the worker names it as `done`. */
export async function commandsFor(db: Db, { id, command }: Instance, done: number | undefined): Promise<Command[]> {
  if (!command) return [];
  if (done !== command.id) return [command];
  await dropCommand(db, id, command);
  return [];
}
