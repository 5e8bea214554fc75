import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import ts from "typescript";

// Writes the types of vast-manager/client. The router's own declarations would pull in the whole server, with types
// that an installed package lacks, so each procedure's input and output are spelt out instead.

const CLIENT = "server/api/client.ts";
const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
const program = ts.createProgram([CLIENT], ts.parseJsonConfigFileContent(config, ts.sys, ".").options);
const checker = program.getTypeChecker();

const typeAt = (type, name) => checker.getTypeOfSymbol(type.getProperty(name));
const fields = (lines) => `{ ${lines.join("; ")} }`;

/** `within` are the types that hold this one. One that holds itself ends as `unknown`. */
function spell(type, within = []) {
  if (within.includes(type)) return "unknown";
  const inner = (part) => spell(part, [...within, type]);
  if (type.isUnion()) return `(${type.types.map(inner).join(" | ")})`;
  if (type.isIntersection()) return `(${type.types.map(inner).join(" & ")})`;
  if (!(type.flags & ts.TypeFlags.Object))
    return checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation);
  if (checker.isTupleType(type)) return `[${checker.getTypeArguments(type).map(inner).join(", ")}]`;
  if (checker.isArrayType(type)) return `Array<${inner(checker.getTypeArguments(type)[0])}>`;
  if (type.symbol?.name === "Date") return "Date";
  return fields([
    ...checker.getIndexInfosOfType(type).map((index) => `[key: ${inner(index.keyType)}]: ${inner(index.type)}`),
    ...type.getProperties().map((field) => {
      const optional = field.flags & ts.SymbolFlags.Optional ? "?" : "";
      return `${JSON.stringify(field.name)}${optional}: ${inner(checker.getTypeOfSymbol(field))}`;
    }),
  ]);
}

function spellProcedure(procedure) {
  const definition = typeAt(procedure, "_def");
  const kind = typeAt(definition, "type").value === "query" ? "Query" : "Mutation";
  const [input, output] = ["input", "output"].map((side) => spell(typeAt(typeAt(definition, "$types"), side)));
  return `trpc.TRPC${kind}Procedure<{ input: ${input}; output: ${output}; meta: object }>`;
}

function spellRecord(record) {
  return fields(
    record.getProperties().map(({ name }) => {
      const member = typeAt(record, name);
      return `\n${name}: ${member.getProperty("_def") ? spellProcedure(member) : spellRecord(member)}`;
    }),
  );
}

const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(CLIENT)));
const router = checker.getDeclaredTypeOfSymbol(exported.find(({ name }) => name === "AppRouter"));
const root = "{ ctx: object; meta: object; errorShape: trpc.TRPCDefaultErrorShape; transformer: false }";
const client = ts.transpileDeclaration(readFileSync(CLIENT, "utf8"), {}).outputText;

mkdirSync("dist", { recursive: true });
writeFileSync("dist/client.d.ts", client.replace('"./routers"', '"./router.js"'));
writeFileSync(
  "dist/router.d.ts",
  `import type * as trpc from "@trpc/server";
export type AppRouter = trpc.TRPCBuiltRouter<${root}, ${spellRecord(typeAt(typeAt(router, "_def"), "record"))}>;
`,
);
