import { on } from "node:events";
import { rm } from "node:fs/promises";
import { readConfig } from "../../../server/cli/wiring/config";
import { startManager } from "../../../server/cli/wiring/manager";
import { emptyDatabase } from "../../support/database";
import { findPlace } from "./manager";

async function start(options) {
  const database = await emptyDatabase();
  const { url, dataDir, variables } = await findPlace(options);
  const manager = await startManager({ config: readConfig(variables), pages: "built", database });
  async function close() {
    await manager.close();
    await database.close();
    await rm(dataDir, { recursive: true, force: true });
  }
  return { url, close };
}

process.on("disconnect", () => process.exit());
let running;
for await (const [{ options }] of on(process, "message")) {
  await running?.close();
  running = options && (await start(options));
  process.send({ url: running?.url });
}
