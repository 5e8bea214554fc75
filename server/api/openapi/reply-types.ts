import type { AnyTRPCProcedure, inferProcedureOutput } from "@trpc/server";
import type { asJson, forPrometheus, forTraefik } from "../../features/endpoints/formats";
import type { Role } from "../../store/shapes/roles";
import type { AppRouter } from "../routers";

type Routers = AppRouter["_def"]["record"];
type Procedures = {
  [Router in keyof Routers]: {
    [Name in keyof Routers[Router] & string]: { path: `${Router}.${Name}`; procedure: Routers[Router][Name] };
  }[keyof Routers[Router] & string];
}[keyof Routers];

export type ProcedurePath = Procedures["path"];

export interface RouteReplies {
  "GET /api/endpoints": ReturnType<typeof asJson | typeof forTraefik | typeof forPrometheus>;
  "GET /healthz": { ok: boolean; leader: boolean; error?: string };
  "POST /auth/sign-in": { name: string; role: Role };
}

/** `npm run openapi` turns this, the file's last type, into replies.json. */
export type Replies = RouteReplies & {
  [Each in Procedures as Each["path"]]: Each["procedure"] extends AnyTRPCProcedure
    ? inferProcedureOutput<Each["procedure"]>
    : never;
};
