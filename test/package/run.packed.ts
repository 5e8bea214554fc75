import { expect, onTestFinished, test } from "vitest";
import { startSimulator } from "../../server/simulator";
import { hostRentals } from "../features/workers/ssh/host";
import { runCli } from "../support/process";

test("with only a key, `run` takes a command through a real sshd and the real script, and leaves nothing", async () => {
  const vast = await startSimulator({ machines: 0 });
  onTestFinished(vast.close);
  const foreign = vast.addRental({ stopped: true });
  vast.addOffer({ gpu_name: "RTX 3060", dph_total: 0.1 });
  const wanted = vast.addOffer({ gpu_name: "RTX 4090", dph_total: 0.4 });
  const { sshd, env } = await hostRentals(vast);
  const script = 'printf "%s|" "$@"; echo; echo "$GREETING in $CONTAINER_ID" >&2; printf "no end"; exit 7';
  const options = ["--image", "example/job:1", "--gpu", "RTX_4090", "--max-dollars", "2", "-e", "GREETING", "--yes"];

  const { code, stdout, stderr } = await runCli(["run", ...options, "--", "sh", "-c", script, "-", "it's", "$HOME *"], {
    VAST_API_KEY: vast.apiKey,
    VAST_URL: vast.url,
    SSH_USER: env.SSH_USER,
    GREETING: "hello",
  });

  const rented = vast.history().at(-1);
  expect([code, stdout], stderr).toEqual([7, `it's|$HOME *|\nhello in ${rented.id}\nno end\n`]);
  expect(stderr).toMatch(/RTX 4090.* at \$0\.4.*Instance 1 is gone/s);
  expect([rented.offerId, sshd.logins() > 0, vast.rentals()]).toEqual([wanted.id, true, [foreign]]);
});
