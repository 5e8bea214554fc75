import { z } from "zod";
import { workloadInput, workloadName } from "../../core/workloads/schema";
import { policySchema } from "../../store/shapes/policy";
import { settingsSchema } from "../../store/shapes/settings";
import { newChannel } from "../alerts/schema";
import { sourceSchema } from "../autopilot/demand/source-schema";

export const SCHEMA_PATH = "/api/fleet.schema.json";

const workload = workloadInput
  .omit({ name: true, version: true, ifVersion: true, setEnv: true, unsetEnv: true })
  .extend({ scaler: policySchema.partial().optional(), demand: sourceSchema.optional() });

export const fleetFile = z
  .strictObject({
    $schema: z.string(),
    settings: settingsSchema.partial().nullable(),
    workloads: z.record(workloadName, workload).nullable(),
    alerts: z.record(newChannel.shape.name, newChannel.omit({ name: true }).partial()).nullable(),
  })
  .partial();
export type FleetFile = z.infer<typeof fleetFile>;

/** A list of words, if the schema takes them in any case. */
function choicesOf(schema: z.core.$ZodTypes): string[] | undefined {
  const { def } = schema._zod;
  return def.type === "pipe" && def.out instanceof z.ZodEnum ? def.out.options.map(String) : undefined;
}

/** For editors. Wherever a value has a form, a `${VARIABLE}` may stand in for it. */
export function fleetJsonSchema(): object {
  const generated = z.toJSONSchema(fleetFile, {
    io: "input",
    target: "draft-7",
    override({ zodSchema, jsonSchema }) {
      const choices = choicesOf(zodSchema);
      if (choices) jsonSchema.enum = choices;
    },
  });
  const variable = { type: "string", pattern: "\\$\\{" };
  const withVariables = JSON.stringify(generated, function (key, value) {
    // Numbers and booleans are taken as they are written.
    if (key === "env" && value.additionalProperties) {
      return {
        ...value,
        additionalProperties: { anyOf: [value.additionalProperties, { type: "number" }, { type: "boolean" }] },
      };
    }
    const hasForm = ["number", "integer", "boolean"].includes(value?.type) || value?.pattern || value?.enum;
    const isWrapped = Array.isArray(this) && this.includes(variable);
    return hasForm && !isWrapped && key !== "propertyNames" ? { anyOf: [value, variable] } : value;
  });
  return { title: "A fleet of vast-manager", ...JSON.parse(withVariables) };
}
