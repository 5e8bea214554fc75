import type { Inputs } from "../../api/client";
import { splitCommandLines } from "../../lib/command-lines";
import { messageOf } from "../../lib/errors";
import { CommandFailure } from "../remote/failures";
import { nameOfFile, readText } from "./read-text";

export type NewTask = Inputs["tasks"]["submit"]["tasks"][number];

/** The most that `tasks.submit` takes. */
const MOST_MIB = 32;

function parsed(text: string, place: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new CommandFailure(`${place} is not JSON: ${messageOf(error)}`);
  }
}

/** One command a line. In a `.json` list or `.jsonl` lines, each task is a command or `{command, env}`. */
export async function readTaskFile(file: string): Promise<NewTask[]> {
  if (/\.(csv|tsv|xlsx?|ya?ml)$/i.test(file)) {
    throw new CommandFailure(`${file} must hold one command a line, or JSON. The Tasks page takes spreadsheets.`);
  }
  const text = (await readText(file, MOST_MIB)).replace(/\r\n?/g, "\n");
  const name = nameOfFile(file);
  const toTask = (task: unknown) => (typeof task === "string" ? { command: task } : (task as NewTask));
  // A shell's `[ "$x" ]` and `{ x; }` have a space that these lack.
  if (/\.(jsonl|ndjson)$/i.test(file) || (!/\.json$/i.test(file) && /^\s*\{\s*"\w+"\s*:/.test(text))) {
    return text
      .split("\n")
      .flatMap((line, index) => (line.trim() ? toTask(parsed(line, `${name}, line ${index + 1}`)) : []));
  }
  if (!/\.json$/i.test(file) && !/^\s*\[("|\s*[{\n])/.test(text)) {
    return splitCommandLines(text).commands.map(({ command }) => ({ command }));
  }
  const tasks = parsed(text, name);
  if (!Array.isArray(tasks)) throw new CommandFailure(`${name} must hold a list of tasks`);
  return tasks.map(toTask);
}
