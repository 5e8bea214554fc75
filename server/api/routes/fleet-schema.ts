import { fleetJsonSchema, SCHEMA_PATH } from "../../features/fleet-file/schema";
import { sendJson } from "../http/bodies";
import type { Serve } from "../http/handlers";

/** For anyone: an editor sends no token, and it says nothing of this fleet. It is made when it is first asked for. */
export const fleetSchema: Serve = () => {
  let schema: object | undefined;
  return {
    routes: {
      async [`GET ${SCHEMA_PATH}`](_, response) {
        schema ??= fleetJsonSchema();
        sendJson(response, 200, schema);
      },
    },
  };
};
