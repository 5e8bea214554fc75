import { createServer } from "node:http";
import { sendJson } from "../api/http/bodies";
import { closeServer, listen } from "../api/http/listen";
import type { Boot, Witness } from "../api/routes/trial-witness";
import { dismiss, REGISTER_PATH, readBoot, TRIAL_PATH, tokenHashOf, withBoot } from "../api/routes/trial-witness";
import type { Config } from "../lib/config";
import { withLink } from "./link";

/** Has the running manager listen for a trial's rental, or else listens in its place. */
export async function openWitness(
  config: Config,
  running: boolean,
  tokenHash: string,
): Promise<Witness & { close(): Promise<void> }> {
  const url = config.publicUrl + TRIAL_PATH;
  let boots: Boot[] = [];
  if (running) {
    await withLink(config, (link) => link.run("expectTrial", tokenHash));
    return {
      url,
      async boots() {
        // The manager may be restarting.
        ({ boots } = await withLink(config, (link) => link.run("trialBoots", tokenHash)).catch(() => ({ boots })));
        return boots;
      },
      close: async () => {},
    };
  }

  const standIn = createServer(async (request, response) => {
    const isTrial = request.url === REGISTER_PATH && tokenHashOf(request) === tokenHash;
    const boot = isTrial ? await readBoot(request).catch(() => null) : null;
    // The 503 makes a worker that calls meanwhile try again.
    if (!boot) return sendJson(response, 503, { error: "The manager is stopped" });
    boots = withBoot(boots, boot);
    dismiss(response);
  });
  await listen(standIn, config, "PORT or HOST");
  return { url, boots: async () => boots, close: () => closeServer(standIn) };
}
