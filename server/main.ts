#!/usr/bin/env node
import { InvalidArgumentError, Option, program } from "commander";
import { repeated } from "./cli/daily/arguments";
import { addDailyCommands } from "./cli/daily/commands";
import { showRemoteStatus } from "./cli/daily/status";
import { runCommand } from "./cli/one-off/options";
import { asFailure } from "./cli/remote/failures";
import { findManager, givenUrl } from "./cli/remote/find-manager";
import { dollarsIn, withManagerOptions } from "./cli/remote/options";
import { refuseStrayFlags } from "./cli/remote/stray-flags";
import type { ServeOptions } from "./cli/serve";
import { note } from "./cli/terminal/progress";
import { readEnvFile } from "./cli/wiring/env-file";
import { readPackage } from "./lib/package-root";
import { ROLES } from "./store/shapes/roles";
import { LOGIN_METHODS } from "./vast/login-methods";

// Whatever needs the server is imported when its command runs, so that the others start at once.

const { version, description } = readPackage();

program
  .name("vast-manager")
  .description(description)
  .version(version)
  .showHelpAfterError("Run vast-manager --help for the commands and their options.")
  .addHelpText("after", "\nSettings come from the environment and from .env in this directory; see .env.example.");

const serverCommand = (name: string) =>
  program
    .command(name)
    .option("-p, --port <port>", "overrides PORT")
    .option("--host <address>", "overrides HOST")
    .option("--no-dashboard", "serve only the API and the socket")
    .option("--dev", "reload pages as they are edited (in a checkout)");
const environment = ({ port = process.env.PORT, host = process.env.HOST }) => ({
  ...process.env,
  PORT: port,
  HOST: host,
});
const serveWith =
  (read: "readConfig" | "demoConfig") => async (options: Parameters<typeof environment>[0] & ServeOptions) => {
    const config = (await import("./cli/wiring/config"))[read](environment(options));
    await (await import("./cli/serve")).serve(config, options);
  };
const json = () => new Option("--json", "print JSON");
const demo = () => new Option("--demo", "use the demo's data, not the live fleet's");

serverCommand("serve").description("run the manager; without VAST_API_KEY, as a demo").action(serveWith("readConfig"));

serverCommand("demo")
  .description("run on a simulated Vast, whatever key or database is set")
  .action(serveWith("demoConfig"));

runCommand(program).action(async (words, options) => (await import("./cli/run")).run(words, options));

program
  .command("doctor")
  .description("check the key, the database and the way to the workers, and say how to fix each")
  .option("--code <code>", "a two-factor code or backup code, should Vast want a login")
  .addOption(
    new Option("--method <method>", "where the code is from; email or sms without --code has one sent").choices(
      LOGIN_METHODS,
    ),
  )
  .option("--rent", "then rent the cheapest machine, take it through every step, and destroy it; asks first")
  .option("--max-dollars <dollars>", "the most that --rent may spend", dollarLimit, 0.25)
  .option("--filter <filter>", "the offers that --rent may take, such as 'machine_id!=123'")
  .option("-y, --yes", "let --rent go ahead without asking")
  .option("--record <file>", "save the exchange with Vast, without secrets, for a bug report")
  .addOption(json())
  .action(async (options) => (await import("./cli/doctor")).doctor(options));

addDailyCommands(program);

withManagerOptions(program.command("status"))
  .description("show the fleet, its spend and what needs attention")
  .action(async (options) => {
    if (givenUrl(options) || options.token) return showRemoteStatus(await findManager(options), options);
    await (await import("./cli/status")).showStatus(options);
  });

const token = program
  .command("token")
  .description("make, list or revoke tokens; also the way back in after losing one");
token
  .command("create [name]", { isDefault: true })
  .description("make a token, and a link that signs a browser in with it")
  .addOption(new Option("--role <role>", "what it may do").choices(ROLES).default("operator"))
  .option("--expires <when>", "when it ends: a span such as 12h or 30d, a date, or a time (UTC unless it has a zone)")
  .option("--workload <name>", "limit it to this workload; repeat for more", repeated)
  .action(async (name, options) => (await import("./cli/token")).createToken(name, options));
token
  .command("list")
  .description("list the tokens, without their secrets")
  .action(async (options) => (await import("./cli/token")).listTokens(options));
token
  .command("revoke <name>")
  .description("revoke a token, by its name or id")
  .action(async (name, options) => (await import("./cli/token")).revokeToken(name, options));
for (const command of token.commands) command.addOption(json()).addOption(demo());

program
  .command("backup [file]")
  .description("save everything to one file, or to standard output with -")
  .option("--force", "replace the file if it exists")
  .option("--no-logs", "leave out logs and instances' charts")
  .addOption(json())
  .addOption(demo())
  .action(async (file, options) => (await import("./cli/backup")).backUp(file, options));

program
  .command("restore <file>")
  .description("load a backup or snapshot into the database; the manager must be stopped")
  .option("--check", "only verify the file")
  .option("--force", "replace the data that is there, after saving a copy of it")
  .addOption(json())
  .action(async (file, options) => (await import("./cli/backup")).restoreFrom(file, options));

program
  .command("import <files...>")
  .description("import the Go manager's exports: bad hosts, benchmarks and live workers")
  .option("--workload <name>", "the workload that they belong to")
  .option("--dry-run", "report what would be imported, and change nothing")
  .addOption(json())
  .action(async (files, options) => (await import("./cli/import")).importFiles(files, options));

try {
  for (const [name, value] of Object.entries(readEnvFile(".env"))) process.env[name] ??= value;
  refuseStrayFlags(program, process.argv.slice(2));
  await program.parseAsync();
} catch (error) {
  const { message, exitCode } = asFailure(error);
  note(message);
  // What was printed before, such as the rentals that did succeed, must not be cut off.
  process.stdout.write("", () => process.exit(exitCode));
}

function dollarLimit(typed: string): number {
  const dollars = dollarsIn(typed);
  if (dollars >= 0.01 && dollars <= 10) return dollars;
  throw new InvalidArgumentError("It must be from 0.01 to 10.");
}
