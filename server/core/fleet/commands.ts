import type { Db } from "../../store";
import { dropCommand } from "../../store/instances";
import type { Instance } from "../../store/schema";
import type { Command } from "../../store/shapes/vitals";

/** The first version of the worker script that can do each. */
const SINCE_VERSION: Record<Command["name"], number> = { restart: 2 };

export function scriptCan({ scriptVersion }: Pick<Instance, "scriptVersion">, name: Command["name"]): boolean {
  return scriptVersion !== null && scriptVersion >= SINCE_VERSION[name];
}

/** What a heartbeat's reply carries. A command is repeated until the worker names it as `done`. */
export async function commandsFor(db: Db, { id, command }: Instance, done: number | undefined): Promise<Command[]> {
  if (!command) return [];
  if (done !== command.id) return [command];
  await dropCommand(db, id, command);
  return [];
}
