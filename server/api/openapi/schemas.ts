import { z } from "zod";
import generated from "./replies.json" with { type: "json" };

export type Schema = z.core.JSONSchema.JSONSchema;

/** Made by `npm run openapi`. A reply that is null has no data. */
export const { replies: REPLIES, named: NAMED } = generated as unknown as {
  replies: Record<string, Schema | null>;
  named: Record<string, Schema>;
};

export const refTo = (name: string): Schema => ({ $ref: `#/components/schemas/${name}` });
export const asContent = (schema: Schema, type = "application/json") => ({ [type]: { schema } });
export const objectOf = (properties: Record<string, Schema>, required = Object.keys(properties)): Schema => ({
  type: "object",
  properties,
  required,
});

/**
 * What a caller may send. Where loose text is tidied into a number or one of some words, it gives those, since the
 * text alone would say nothing of the choices and bounds.
 */
export function inputSchemaOf(schema: z.core.$ZodType): Schema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      // `contentEncoding` says the same, and validators know no such format.
      if (jsonSchema.format === "base64") delete jsonSchema.format;
      // A field that forgives a bad value may be left out too.
      if (def.type === "object")
        jsonSchema.required &&= jsonSchema.required.filter((name) => def.shape[name]?._zod.def.type !== "catch");
      if (def.type !== "pipe" || !["number", "enum"].includes(def.out._zod.def.type)) return;
      for (const key of Object.keys(jsonSchema)) if (key !== "description") delete jsonSchema[key];
      Object.assign(jsonSchema, inputSchemaOf(def.out));
    },
  });
  return described;
}
