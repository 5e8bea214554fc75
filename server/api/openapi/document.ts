import { readPackage } from "../../lib/package-root";
import { SECURITY_SCHEMES } from "./callers";
import { describeProcedures, PROCEDURE_ERROR } from "./procedures";
import { describeRoutes, ROUTE_ERROR } from "./routes";
import { NAMED } from "./schemas";

const CONVENTIONS = `Times are ISO 8601 in UTC, prices are dollars an hour, and what is unknown is null. A query is a GET \
with its input as JSON in the parameter \`input\`, and a mutation is a POST. Replies may gain fields.`;

export function describeApi() {
  const { name, version, description } = readPackage();
  return {
    openapi: "3.1.0",
    info: { title: name, version, summary: description, description: CONVENTIONS },
    servers: [{ url: "/" }],
    paths: { ...describeProcedures(), ...describeRoutes() },
    components: {
      securitySchemes: SECURITY_SCHEMES,
      schemas: { ...NAMED, ProcedureError: PROCEDURE_ERROR, RouteError: ROUTE_ERROR },
    },
  };
}
