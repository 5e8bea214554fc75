import { writeFile } from "node:fs/promises";
import { MAX_FILE_MIB, readDocument } from "../../features/fleet-file/document";
import { variablesNamedIn } from "../../features/fleet-file/references";
import { messageOf } from "../../lib/errors";
import { plural } from "../../lib/text";
import { type ConfirmOptions, confirm } from "../remote/confirm";
import { asFailure, CommandFailure, EXIT } from "../remote/failures";
import type { FoundManager } from "../remote/find-manager";
import { type OutputOptions, print, printLines } from "../terminal/output";
import { note } from "../terminal/progress";
import { planInWords } from "./plan-words";
import { nameOfFile, readText } from "./read-text";
import { leaving } from "./waiting";

export interface FileOptions extends OutputOptions, ConfirmOptions {
  file?: string;
  prune?: boolean;
  force?: boolean;
}

const USUAL_FILE = "fleet.yaml";

function fileOf(argument: string | undefined, { file }: FileOptions): string | undefined {
  if (argument !== undefined && file !== undefined)
    throw new CommandFailure("Name one file, as an argument or with -f");
  return argument ?? file;
}

export async function exportFile({ client, url }: FoundManager, argument: string | undefined, options: FileOptions) {
  const file = fileOf(argument, options) ?? "-";
  const { text, fleet, variables } = await client.fleet.export.query({ url });
  const content = options.json ? `${JSON.stringify(fleet, null, 2)}\n` : text;
  if (file === "-") process.stdout.write(content);
  else {
    await writeFile(file, content, { flag: options.force ? "w" : "wx" }).catch((error) => {
      const cause = error.code === "EEXIST" ? "it exists. --force replaces it" : messageOf(error);
      throw new CommandFailure(`${file} was not written: ${cause}`);
    });
    note(`Saved ${file}.`);
  }
  if (variables.length > 0) note(`It holds no secrets. Another manager needs these set: ${variables.join(", ")}`);
}

async function planFile({ client }: FoundManager, argument: string | undefined, options: FileOptions) {
  const file = fileOf(argument, options) ?? USUAL_FILE;
  const text = await readText(file, MAX_FILE_MIB);
  try {
    const names = variablesNamedIn(readDocument(text).values);
    const variables = Object.fromEntries(
      names.flatMap((name) => (typeof process.env[name] === "string" ? [[name, process.env[name]]] : [])),
    );
    const request = { text, variables, prune: options.prune };
    return { request, plan: await client.fleet.plan.mutate(request) };
  } catch (error) {
    const { message, exitCode } = asFailure(error);
    throw new CommandFailure(
      message.replace(/^(?=line \d)/gm, () => `${nameOfFile(file)}, `),
      exitCode,
    );
  }
}

export async function diffFile(manager: FoundManager, argument: string | undefined, options: FileOptions) {
  const { plan } = await planFile(manager, argument, options);
  print(options, plan, planInWords(plan));
  if (plan.changes.length > 0) process.exitCode = EXIT.differs;
}

export async function applyFile(manager: FoundManager, argument: string | undefined, options: FileOptions) {
  const { request, plan } = await planFile(manager, argument, options);
  if (plan.changes.length === 0) return print(options, { applied: false, ...plan }, planInWords(plan));
  const words = planInWords(plan);
  // Whoever is asked must see the plan, wherever standard output goes.
  if (options.yes && !options.json) printLines(words);
  else note(words.join("\n"));
  await confirm(options, [], "Apply?");
  const applied = await leaving("An apply is all or nothing. `vast-manager diff` shows where the fleet stands.", () =>
    manager.client.fleet.applyPlan.mutate({ ...request, planId: plan.planId }),
  );
  print(options, { applied: true, ...applied }, [`Applied ${plural(applied.changes.length, "change")}.`]);
}
