import { join } from "node:path";
import ts from "typescript";
import { createDescriber, isAlwaysAbsent, type Schema } from "./json-schema";

const ROOT = join(import.meta.dirname, "../..");
const TYPES_FILE = join(ROOT, "server/api/openapi/reply-types.ts");
export const REPLIES_FILE = join(ROOT, "server/api/openapi/replies.json");

const byName = <Value>(entries: [string, Value][]) => entries.toSorted(([a], [b]) => (a < b ? -1 : 1));

/** The server's own names for the objects that it exports a type of. A name that two types share goes to the first. */
function exportedNames(program: ts.Program): Map<ts.Type, string> {
  const checker = program.getTypeChecker();
  const names = new Map<ts.Type, string>();
  const taken = new Set<string>();
  for (const [path, file] of byName(program.getSourceFiles().map((file) => [file.fileName, file]))) {
    if (!path.startsWith(join(ROOT, "server"))) continue;
    for (const node of file.statements) {
      if (!(ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)) || node.typeParameters) continue;
      if (!(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Export) || taken.has(node.name.text)) continue;
      const type = checker.getTypeAtLocation(node);
      const members = type.isUnion() ? type.types : [type];
      const isShaped = members.every(
        (each) =>
          each.isIntersection() ||
          (each.flags & ts.TypeFlags.Object && !checker.isArrayLikeType(each) && !each.getStringIndexType()),
      );
      if (!isShaped || names.has(type)) continue;
      names.set(type, node.name.text);
      taken.add(node.name.text);
    }
  }
  return names;
}

/** One entry to a line, so that two changes seldom collide. */
function inLines(entries: [string, unknown][]): string {
  return `{\n${byName(entries)
    .map(([name, value]) => `${JSON.stringify(name)}: ${JSON.stringify(value)}`)
    .join(",\n")}\n}`;
}

/** The text of replies.json: a JSON Schema for each reply, from its TypeScript type. Null is a reply with no data. */
export function describeReplies(): string {
  const { config } = ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT);
  const program = ts.createProgram([TYPES_FILE], { ...options, typeRoots: [join(ROOT, "node_modules/@types")] });
  const checker = program.getTypeChecker();
  const declaration = program.getSourceFile(TYPES_FILE)?.statements.findLast(ts.isTypeAliasDeclaration);
  if (!declaration) throw new Error(`${TYPES_FILE} must end with the type of all replies`);

  const { describe, named } = createDescriber(checker, exportedNames(program));
  const replies = checker
    .getTypeAtLocation(declaration)
    .getProperties()
    .map((reply): [string, Schema | null] => {
      const type = checker.getTypeOfSymbol(reply);
      return [reply.name, isAlwaysAbsent(type) ? null : describe(type, reply.name)];
    });
  return `{\n"replies": ${inLines(replies)},\n"named": ${inLines(Object.entries(named))}\n}\n`;
}
