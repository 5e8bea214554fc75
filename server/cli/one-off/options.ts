import type { Command } from "commander";
import type { ConfirmOptions } from "../remote/confirm";
import { EXIT } from "../remote/failures";
import type { ManagerOptions } from "../remote/find-manager";
import { amountIn, dollarAmount, gigabytes, hours, withManagerOptions, withVariable } from "../remote/options";

export interface RunOptions extends ManagerOptions, ConfirmOptions {
  image: string;
  gpu?: string;
  gpus: number;
  filter?: string;
  disk: number;
  maxDollars: number;
  maxHours?: number;
  env?: Record<string, string>;
  ssh: boolean;
}

export const runCommand = (program: Command) =>
  withManagerOptions(
    program
      .command("run <command...>")
      .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.notRun))
      .usage("--image IMAGE [options] -- COMMAND")
      .description("rent the best offer, run one command on it, and destroy it; needs no running manager")
      .requiredOption("--image <image>", "the Docker image")
      .option("--gpu <name>", "such as RTX_4090 or H100")
      .option("--gpus <count>", "how many", amountIn(/x$/i, "2"), 1)
      .option("--filter <filter>", "further conditions on the offer, such as 'gpu_ram>=24'")
      .option("--disk <gb>", "the disk, in GB", gigabytes, 30)
      .option("--max-dollars <dollars>", "the most to spend; the rental then ends", dollarAmount, 2)
      .option("--max-hours <hours>", "the longest that the rental may last", hours)
      .option("-e, --env <name[=value]>", "a variable for the command; repeat it for more", withVariable)
      .option("--no-ssh", "for images that Vast cannot add SSH to; the manager then needs PUBLIC_URL")
      .option("-y, --yes", "go ahead without asking"),
  );
