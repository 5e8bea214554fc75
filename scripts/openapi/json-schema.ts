import ts from "typescript";

export type Schema = Record<string, unknown>;

const { TypeFlags, SymbolFlags } = ts;
/** JSON leaves out a field with such a value. */
const ABSENT = TypeFlags.Undefined | TypeFlags.Void | TypeFlags.Never;

/** TypeScript has one kind of number, but a generated client should not hold these as floats. */
const WHOLE = /\.(id|seq|revision|version|\w+Ids?|ids)(\[\])?$/;

const membersOf = (type: ts.Type) => (type.isUnion() ? type.types : [type]);
const isAbsent = (type: ts.Type) => Boolean(type.flags & ABSENT);
export const mayBeAbsent = (type: ts.Type) => membersOf(type).some(isAbsent);
export const isAlwaysAbsent = (type: ts.Type) => membersOf(type).every(isAbsent);

/** Sorted, since the compiler orders a union by when it first met each member. */
function distinct<Value>(values: Value[]): Value[] {
  const texts = new Set(values.map((value) => JSON.stringify(value)));
  return [...texts].sort().map((text) => JSON.parse(text));
}

/** Joins the simple members of a union into one `enum` or `type`. */
function unite(members: Schema[]): Schema {
  const hasBoth = [true, false].every((value) => members.some((member) => member.const === value));
  const all = distinct(
    members.map((member) => (hasBoth && typeof member.const === "boolean" ? { type: "boolean" } : member)),
  );
  const [first] = all;
  if (first && all.length === 1) return first;
  const typed = all.filter(({ type }) => type !== "null");
  const types = distinct(all.flatMap(({ type }) => type ?? []));
  if (typed.every((member) => "const" in member)) {
    return { type: types.length === 1 ? types[0] : types, enum: all.map((member) => member.const ?? null) };
  }
  if (typed.length === 1 && typed[0]?.type) return { ...typed[0], type: [typed[0].type, "null"] };
  return all.every((member) => Object.keys(member).join() === "type") ? { type: types } : { anyOf: all };
}

/** Describes types as `JSON.stringify` sends them. Those in `names` are described once, in `named`, and referred to. */
export function createDescriber(checker: ts.TypeChecker, names: Map<ts.Type, string>) {
  const named: Record<string, Schema> = {};

  function describeObject(type: ts.Type, where: string): Schema {
    const properties: Record<string, Schema> = {};
    const required: string[] = [];
    // A mapped type's fields come in the order of a union.
    for (const field of type.getProperties().toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const fieldType = checker.getTypeOfSymbol(field);
      if (isAlwaysAbsent(fieldType)) continue;
      const description = ts.displayPartsToString(field.getDocumentationComment(checker)).replace(/\s+/g, " ");
      properties[field.name] = {
        ...describe(fieldType, `${where}.${field.name}`),
        ...(description && { description }),
      };
      if (!(field.flags & SymbolFlags.Optional) && !mayBeAbsent(fieldType)) required.push(field.name);
    }
    const rest = type.getStringIndexType() ?? type.getNumberIndexType();
    return {
      type: "object",
      ...(Object.keys(properties).length > 0 && { properties }),
      ...(required.length > 0 && { required }),
      ...(rest && { additionalProperties: describe(rest, `${where}.*`) }),
    };
  }

  function spellOut(type: ts.Type, where: string): Schema {
    if (type.flags & TypeFlags.Unknown) return {};
    if (type.flags & TypeFlags.Null) return { type: "null" };
    if (type.isStringLiteral() || type.isNumberLiteral()) return { type: typeof type.value, const: type.value };
    if (type.flags & TypeFlags.BooleanLiteral) return { type: "boolean", const: checker.typeToString(type) === "true" };
    if (type.flags & TypeFlags.StringLike) return { type: "string" };
    if (type.flags & TypeFlags.NumberLike) return { type: WHOLE.test(where) ? "integer" : "number" };
    if (type.isUnion()) return unite(type.types.filter((each) => !isAbsent(each)).map((each) => describe(each, where)));
    if (type.getSymbol()?.name === "Date") return { type: "string", format: "date-time" };
    if (checker.isArrayLikeType(type) && !(type.flags & TypeFlags.Any)) {
      const item = type.getNumberIndexType();
      return {
        type: "array",
        ...(item && !isAlwaysAbsent(item) ? { items: describe(item, `${where}[]`) } : { maxItems: 0 }),
      };
    }
    const isObject = type.flags & (TypeFlags.Object | TypeFlags.Intersection | TypeFlags.NonPrimitive);
    if (isObject && type.getCallSignatures().length === 0) return describeObject(type, where);
    throw new Error(`${where} has the type ${checker.typeToString(type)}, which says nothing of its JSON`);
  }

  function describe(type: ts.Type, where: string): Schema {
    const name = names.get(type);
    if (name === undefined) return spellOut(type, where);
    if (!named[name]) {
      // First, for a type that holds itself.
      named[name] = {};
      named[name] = spellOut(type, name);
    }
    return { $ref: `#/components/schemas/${name}` };
  }

  return { describe, named };
}
