import { on } from "node:events";
import { rm } from "node:fs/promises";
import { readConfig } from "../../../server/cli/wiring/config";
import { startManager } from "../../../server/cli/wiring/manager";
import { borrowDatabase } from "../../support/spare-databases";
import { findPlace } from "./manager";

process.on("disconnect", () => process.exit());

async function start(options) {
  const database = await borrowDatabase(JSON.parse(process.argv[2]));
  const { url, dataDir, variables } = await findPlace(options);
  const manager = await startManager({ config: readConfig(variables), pages: "built", database });
  async function close() {
    await manager.close();
    await database.close();
    await rm(dataDir, { recursive: true, force: true });
  }
  return { url, close };
}

let running;
for await (const [{ options }] of on(process, "message")) {
  await running?.close();
  running = options && (await start(options));
  process.send({ url: running?.url });
}
