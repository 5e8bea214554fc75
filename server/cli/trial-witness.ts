import { createServer, type RequestListener } from "node:http";
import { sendJson } from "../api/http/bodies";
import { closeServer, listen } from "../api/http/listen";
import type { Boot } from "../api/routes/trial-witness";
import { dismiss, REGISTER_PATH, readBoot, TRIAL_PATH, tokenHashOf, withBoot } from "../api/routes/trial-witness";
import type { Config } from "../lib/config";
import { withLink } from "./link";
import type { Witness } from "./trial/witness";

/** Takes a trial's registrations under `path`, as the manager does. */
export function standInFor(path: string, tokenHash: string) {
  let boots: Boot[] = [];
  const listener: RequestListener = async (request, response) => {
    const isTrial = request.url === path + REGISTER_PATH && tokenHashOf(request) === tokenHash;
    const boot = isTrial ? await readBoot(request).catch(() => null) : null;
    // The 503 makes a worker that calls meanwhile try again.
    if (!boot) return sendJson(response, 503, { error: "The manager is stopped" });
    boots = withBoot(boots, boot);
    dismiss(response);
  };
  return { listener, boots: async () => boots };
}

/** Has the running manager listen at PUBLIC_URL for a trial's rental, or else listens in its place. */
export async function openWitness(
  config: Config,
  running: boolean,
  tokenHash: string,
): Promise<Witness & { close(): Promise<void> }> {
  const url = config.publicUrl + TRIAL_PATH;
  const silence = () => `No call came to ${url}`;
  if (running) {
    let boots: Boot[] = [];
    await withLink(config, (link) => link.run("expectTrial", tokenHash));
    return {
      url,
      silence,
      async boots() {
        // The manager may be restarting.
        ({ boots } = await withLink(config, (link) => link.run("trialBoots", tokenHash)).catch(() => ({ boots })));
        return boots;
      },
      close: async () => {},
    };
  }

  const { listener, boots } = standInFor(TRIAL_PATH, tokenHash);
  const standIn = createServer(listener);
  await listen(standIn, config, "PORT or HOST");
  return { url, silence, boots, close: () => closeServer(standIn) };
}
