import { existsSync } from "node:fs";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { join } from "node:path";
import { SetupError } from "../../lib/errors";
import { PACKAGE_ROOT } from "../../lib/package-root";

export interface Pages {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  close(): Promise<void>;
}

/** The dashboard. Its pages hold no data, so they are served to anyone. */
export async function loadPages(httpServer: Server, dev: boolean): Promise<Pages> {
  if (!dev && !existsSync(join(PACKAGE_ROOT, ".next", "BUILD_ID"))) {
    throw new SetupError("The dashboard has not been built. Run: npm run build");
  }
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  const { default: next } = await import("next");
  const app = next({ dev, dir: PACKAGE_ROOT, httpServer, webpack: true });
  await app.prepare();
  return { handle: app.getRequestHandler(), close: () => app.close() };
}
