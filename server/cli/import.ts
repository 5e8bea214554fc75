import { readFile, stat } from "node:fs/promises";
import { messageOf, SetupError } from "../lib/errors";
import { dataConfig, type Link, withLink } from "./link";
import { type OutputOptions, print } from "./terminal/output";

const MAX_FILE_MIB = 16;

export async function importFiles(names: string[], options: OutputOptions & { workload?: string; dryRun?: boolean }) {
  const { workload, dryRun } = options;
  const files = await Promise.all(names.map(readExport));
  const run = (link: Link) => link.run("import", { files, workload, dryRun });
  const { report, ...result } = await withLink(dataConfig({}), run, { maySetUp: true });
  print(options, result, report.split("\n"));
}

async function readExport(name: string): Promise<{ name: string; text: string }> {
  try {
    if ((await stat(name)).size > MAX_FILE_MIB * 2 ** 20) throw new Error(`it is over ${MAX_FILE_MIB} MiB`);
    return { name, text: new TextDecoder().decode(await readFile(name)) };
  } catch (error) {
    throw new SetupError(`${name} cannot be read: ${messageOf(error)}`);
  }
}
