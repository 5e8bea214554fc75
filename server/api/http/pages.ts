import { existsSync, readFileSync } from "node:fs";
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
  if (!dev) adoptBuiltConfig();
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  const { default: next } = await import("next");
  const app = next({ dev, dir: PACKAGE_ROOT, httpServer, webpack: true });
  await app.prepare();
  return { handle: app.getRequestHandler(), close: () => app.close() };
}

/** As Next's own standalone server does. Reading `next.config.ts` again would load its compiler, and keep it in memory. */
function adoptBuiltConfig(): void {
  const built = join(PACKAGE_ROOT, ".next");
  if (!existsSync(join(built, "BUILD_ID")))
    throw new SetupError("The dashboard has not been built. Run: npm run build");
  const { config } = JSON.parse(readFileSync(join(built, "required-server-files.json"), "utf8"));
  process.env.__NEXT_PRIVATE_STANDALONE_CONFIG = JSON.stringify(config);
}
