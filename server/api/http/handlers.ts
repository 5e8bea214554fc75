import type { RequestListener } from "node:http";
import type { Socket } from "socket.io";
import type { Services } from "../../core/fleet/services";
import type { FeatureParts } from "../../core/monitor/jobs";
import type { Access } from "../auth/access";
import type { Person } from "../auth/callers";
import type { Route } from "./requests";

export interface Handlers extends FeatureParts {
  /** Keyed like `GET /metrics`. A route checks its own access. */
  routes?: Record<string, Route>;
  /** Called for each signed-in dashboard socket. */
  onSocket?(socket: Socket, person: Person): void;
  /** `onSocket` keeps to the person's scope, which follows renames. Without this, a limited token's sockets skip it. */
  scopesSockets?: true;
}

/** Sets up some of what is served beside tRPC, once on every replica. `manager` answers as its port does. */
export type Serve = (services: Services, access: Access, manager: RequestListener) => Handlers | Promise<Handlers>;
