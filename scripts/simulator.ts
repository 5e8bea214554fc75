// Serves the full-size simulator on loopback, for a manager that runs as it would against Vast.
import { createInterface } from "node:readline";
import { InvalidArgumentError, program } from "commander";
import { messageOf } from "../server/lib/errors";
import { startSimulator } from "../server/simulator";

function wholeNumber(least: number, most: number) {
  return (text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

const { port, pace, sessionMinutes } = program
  .name("npm run simulator --")
  .option("--port <port>", "where to listen; 0 takes any free port", wholeNumber(0, 65_535), 3100)
  .option("--pace <factor>", "how many times faster than life workers boot", wholeNumber(1, 10_000), 120)
  .option("--session-minutes <minutes>", "how long a two-factor login lasts", wholeNumber(1, 1e6), 60)
  .parse()
  .opts<{ port: number; pace: number; sessionMinutes: number }>();

const { url, apiKey, twoFactor } = await startSimulator({
  port,
  pace,
  credit: 500,
  bootSeconds: 240,
  workers: true,
  rateLimits: true,
  quirks: { twoFactor: true, sessionSeconds: sessionMinutes * 60 },
}).catch((error) => program.error(`The simulator cannot start: ${messageOf(error)}`));

const showCode = () => console.log(`The authenticator app shows ${twoFactor.code()}`);
twoFactor.onSent = ({ method, code }) => console.log(`Sent by ${method}: ${code}`);

console.log(`A simulated Vast is running at ${url}. It forgets everything when it ends. Start a manager with:

  VAST_URL=${url} VAST_API_KEY=${apiKey} PUBLIC_URL=http://127.0.0.1:3000 PORT=3000 DATABASE_URL= DATA_DIR=$(mktemp -d) npm start

It wants a two-factor login. Press Enter here for the current code; codes sent by email or SMS appear here too.
Backup codes: ${twoFactor.backupCodes.slice(0, 3).join(" ")}
For a manager that logs in by itself, add VAST_TOTP_SECRET=${twoFactor.totpSecret}
`);
showCode();
createInterface({ input: process.stdin }).on("line", showCode);
