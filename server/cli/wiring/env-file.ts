import { existsSync, readFileSync } from "node:fs";
import { parse } from "dotenv";
import { messageOf, SetupError } from "../../lib/errors";
import { VARIABLE_NAMES } from "./variable-names";

/** The variables in a .env file. A lost one would start the demo or an empty fleet, so one that cannot be read is an error. */
export function readEnvFile(path: string): Record<string, string> {
  if (!existsSync(path)) return {};
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    throw new SetupError(`${path} cannot be read: ${messageOf(error)}`);
  }
  if (text.includes("\0")) throw new SetupError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  const variables = Object.fromEntries(
    Object.entries(parse(text)).map(([name, value]) => [
      VARIABLE_NAMES.includes(name.toUpperCase()) ? name.toUpperCase() : name,
      value,
    ]),
  );
  const settings = text.replace(/#.*/g, "");
  const isMeant = (name: string) => new RegExp(`^\\W*((export|set|env:)\\s*)?${name}\\b`, "im").test(settings);
  const lost = VARIABLE_NAMES.find((name) => !(name in variables) && isMeant(name));
  if (lost) throw new SetupError(`${path} names ${lost}, but not as ${lost}=value`);
  return variables;
}
