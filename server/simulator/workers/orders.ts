import { z } from "zod";
import type { Rental } from "../model/rental";

/** The version of the worker script whose commands a simulated worker obeys. */
export const SCRIPT_VERSION = 4;

export const commandSchema = z.object({ id: z.number(), name: z.string(), base64: z.string().optional() });
export type Command = z.infer<typeof commandSchema>;

/** A simulated container has no shell, so nothing is run. It knows one program. */
export function answerExec({ row, activity }: Rental, { id, base64 = "" }: Command) {
  const isKnown = Buffer.from(base64, "base64").toString().trim().startsWith("nvidia-smi");
  const gpus = Array.from(
    { length: row.num_gpus },
    (_, index) => `GPU ${index}: ${row.gpu_name}, ${activity === "idle" ? "idle" : "in use"}\n`,
  );
  const output = isKnown ? gpus.join("") : "This worker is simulated, and knows only nvidia-smi.\n";
  return { id, exitCode: isKnown ? 0 : 127, base64: Buffer.from(output).toString("base64") };
}
