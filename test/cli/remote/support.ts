import { expect, onTestFinished } from "vitest";
import { publishManager } from "../../../server/cli/control";
import { ADMIN_TOKEN } from "../../support/fleet";
import { runCli, spawnCli } from "../../support/process";

/** Commands against `fleet`, over HTTP with its operator's token. */
export function commandsFor(fleet, env = {}) {
  const variables = { VAST_MANAGER_URL: fleet.url, VAST_MANAGER_TOKEN: ADMIN_TOKEN, ...env };
  const run = (...args) => runCli(args.map(String), variables);
  return {
    run,
    spawn: (...args) => spawnCli(args.map(String), variables),
    async json(...args) {
      const { code, stdout, stderr } = await run(...args, "--json");
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    },
  };
}

/** Waits until a spawned command has printed `text`. */
export const printed = ({ output }, stream, text) => expect.poll(() => output[stream]).toContain(text);

/** Lets commands find `fleet` by its data, with the variables in `env`. */
export async function publish(fleet, config = {}) {
  const services = { ...fleet.services, config: { ...fleet.services.config, ...config } };
  const published = await publishManager({ services, url: fleet.url });
  let closed;
  const close = () => (closed ??= published.close());
  onTestFinished(close);
  return { close, env: { DATA_DIR: services.config.dataDir } };
}
