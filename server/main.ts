#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { InvalidArgumentError, Option, program } from "commander";
import { backUp, restoreFrom } from "./cli/backup";
import { doctor } from "./cli/doctor";
import { importFiles } from "./cli/import";
import { serve } from "./cli/serve";
import { showStatus } from "./cli/status";
import { createToken, listTokens, revokeToken } from "./cli/token";
import { demoConfig, readConfig } from "./cli/wiring/config";
import { readEnvFile } from "./cli/wiring/env-file";
import { Refusal, SetupError } from "./lib/errors";
import { PACKAGE_ROOT } from "./lib/package-root";
import { ROLES } from "./store/shapes/roles";
import { LOGIN_METHODS } from "./vast/login-methods";

const { version, description } = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));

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
const json = () => new Option("--json", "print JSON");
const demo = () => new Option("--demo", "use the demo's data, not the live fleet's");

serverCommand("serve")
  .description("run the manager; without VAST_API_KEY, as a demo")
  .action((options) => serve(readConfig(environment(options)), options));

serverCommand("demo")
  .description("run on a simulated Vast, whatever key or database is set")
  .action((options) => serve(demoConfig(environment(options)), options));

program
  .command("doctor")
  .description("check the key, the database and the public URL, and say how to fix each")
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
  .action(doctor);

program
  .command("status")
  .description("show the fleet, its spend and what needs attention")
  .addOption(json())
  .addOption(demo())
  .action(showStatus);

const token = program
  .command("token")
  .description("make, list or revoke tokens; also the way back in after losing one");
token
  .command("create [name]", { isDefault: true })
  .description("make a token, and a link that signs a browser in with it")
  .addOption(new Option("--role <role>", "what it may do").choices(ROLES).default("operator"))
  .action(createToken);
token.command("list").description("list the tokens, without their secrets").action(listTokens);
token.command("revoke <name>").description("revoke a token, by its name or id").action(revokeToken);
for (const command of token.commands) command.addOption(json()).addOption(demo());

program
  .command("backup [file]")
  .description("save everything to one file, or to standard output with -")
  .option("--force", "replace the file if it exists")
  .option("--no-logs", "leave out logs and instances' charts")
  .addOption(json())
  .addOption(demo())
  .action(backUp);

program
  .command("restore <file>")
  .description("load a backup or snapshot into the database; the manager must be stopped")
  .option("--check", "only verify the file")
  .option("--force", "replace the data that is there, after saving a copy of it")
  .addOption(json())
  .action(restoreFrom);

program
  .command("import <files...>")
  .description("import the Go manager's exports: bad hosts, benchmarks and live workers")
  .option("--workload <name>", "the workload that they belong to")
  .option("--dry-run", "report what would be imported, and change nothing")
  .addOption(json())
  .action(importFiles);

try {
  for (const [name, value] of Object.entries(readEnvFile(".env"))) process.env[name] ??= value;
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SetupError || error instanceof Refusal)) throw error;
  console.error(error.message);
  process.exit(1);
}

function dollarLimit(typed: string): number {
  const dollars = Number(
    typed
      .trim()
      .replace(/^\$/, "")
      .replace(/,(?=\d\d?$)/, "."),
  );
  if (dollars >= 0.01 && dollars <= 10) return dollars;
  throw new InvalidArgumentError("It must be from 0.01 to 10.");
}
