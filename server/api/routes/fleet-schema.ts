import { fleetJsonSchema, SCHEMA_PATH } from "../../features/fleet-file/schema";
import { sendJson } from "../http/bodies";
import type { Serve } from "../http/handlers";

/** For anyone: an editor sends no token, and it says nothing of this fleet. */
export const fleetSchema: Serve = () => {
  const schema = fleetJsonSchema();
  return { routes: { [`GET ${SCHEMA_PATH}`]: async (_, response) => sendJson(response, 200, schema) } };
};
