import { plainLines, quoted, Unreadable } from "@/app/_lib/delimited";
import { MAX_BANS_AT_ONCE } from "@/server/core/market/limits";
import { readLines } from "./list-lines";
import { ID, type Reading } from "./list-rows";
import { readNamedTable } from "./list-table";

export const MAX_LIST_BYTES = 1024 * 1024;

export type Machine = { machineId: number; reason?: string };

export interface MachineList extends Omit<Reading, "entries"> {
  machines: Machine[];
  /** Set when nothing can be read safely; `machines` is then empty. */
  error?: string;
}

/** A JSON list of ids, or of objects such as the Go manager's bad hosts. */
function readJson(text: string): Reading | undefined {
  if (!/^\s*\[\s*[[{]/.test(text)) return undefined;
  let items: unknown[];
  try {
    items = JSON.parse(text);
  } catch (error) {
    throw new Unreadable(`This looks like JSON, but is not: ${(error as Error).message}`);
  }
  const entries = items.map((item, index) => {
    const { machine_id, machineId, reason } = Object(item);
    return {
      place: `Item ${index + 1}`,
      text: String(machine_id ?? machineId ?? JSON.stringify(item)),
      reason: String(reason ?? ""),
    };
  });
  return { entries, skipped: [] };
}

function read(input: string, chosen: string): Reading {
  if (input.length > MAX_LIST_BYTES) throw new Unreadable("The list is over 1 MiB.");
  if (input.includes("\0")) throw new Unreadable("This is not UTF-8 text. Save it as CSV UTF-8, or paste the ids.");
  const text = plainLines(input);
  return readJson(text) ?? readNamedTable(text) ?? readLines(text, chosen);
}

/**
 * Reads machine ids as people paste and save them. A ban kills workers, so what is in doubt is named, not guessed.
 * `chosen` is one of the `choices` that an earlier reading of the same text gave.
 */
export function readMachineList(input: string, chosen = ""): MachineList {
  try {
    const { entries, skipped, column, choices } = read(input, chosen);
    const error =
      choices && !chosen ? "It is not clear which numbers are machine ids. Name the column below." : undefined;
    const machines = new Map<number, Machine>();
    for (const { place, text, reason } of entries) {
      const machineId = Number(ID.exec(text.trim())?.[1]);
      if (!machineId) skipped.push(`${place}: ${quoted(text)} is not a machine id`);
      else if (machines.has(machineId)) skipped.push(`${place}: ${machineId} is already in the list`);
      else
        machines.set(machineId, {
          machineId,
          ...(reason && { reason: reason.slice(0, 500).replace(/\p{Surrogate}/gu, "") }),
        });
    }
    if (machines.size > MAX_BANS_AT_ONCE)
      throw new Unreadable(`The list has ${machines.size} machines. Ban at most ${MAX_BANS_AT_ONCE} at once.`);
    return { machines: [...machines.values()], skipped, column, choices, error };
  } catch (error) {
    if (error instanceof Unreadable) return { machines: [], skipped: [], error: error.message };
    throw error;
  }
}
