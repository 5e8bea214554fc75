import { z } from "zod";
import { urlsByHost } from "./curio-url";

export const staleSeconds = z.number().int().min(1).max(86_400);
const identifier = z
  .string()
  .trim()
  .regex(/^\w{1,63}$/, "must be 1 to 63 letters, digits or underscores");
const URL_SHAPE = "must look like postgres://user:password@host:5433/database";

export const sourceSchema = z.strictObject({
  source: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(["none", "push", "curio", "tasks"])),
  /** Leave it out to keep the stored one. */
  curioUrl: z
    .string(URL_SHAPE)
    .trim()
    .refine((url) => /^[!-~]{1,2000}$/.test(url) && urlsByHost(url).length > 0, URL_SHAPE)
    .optional(),
  curioSchema: identifier.optional(),
  taskNames: z.array(identifier).min(1).max(50).optional(),
  staleSeconds: staleSeconds.optional(),
});
