import type { Command } from "commander";
import { MANAGER_LOG } from "../../features/workers/logs/protocol";
import { STATES } from "../../store/shapes/states";
import { EXIT } from "../remote/failures";
import type { FoundManager } from "../remote/find-manager";
import { dollarAmount, gigabytes, hours, withManagerOptions, withVariable } from "../remote/options";
import { amount, duration, id, ids, oneOf, repeated, wholeNumber } from "./arguments";
import { runsOnManager, withWait, withYes } from "./define";
import { deploy } from "./deploy";
import { exec } from "./exec";
import type { FileOptions } from "./fleet-file";
import { showInstanceLog } from "./logs";
import { list } from "./ls";
import { showOffers } from "./offers";
import { giveOrder, type OrderName } from "./orders";
import { ssh } from "./ssh";
import { cancelTasks, retryTasks, submitTasks } from "./task-orders";
import { listBatches, listTasks, showTaskLog, waitForBatch } from "./tasks";

const WORKLOAD = "-w, --workload <name>";
const REQUEST_ID = ["--request-id <text>", "makes it safe to repeat: the same text never does it twice"] as const;

const withLogOptions = (command: Command) =>
  command
    .option("-f, --follow", "go on showing new lines, until it has ended")
    .option("-n, --tail <lines>", "only the last lines", wholeNumber(0, 5_000))
    .option("--search <text>", "only lines with this text")
    .option("-t, --timestamps", "show each line's time and source");

function addRenting(program: Command): void {
  const ls = program
    .command("ls")
    .description("list the instances")
    .option(WORKLOAD, "only this workload's")
    .option("--state <state>", "only those in this state", oneOf(STATES))
    .option("-a, --all", "also those that were killed in the last day")
    .option("--watch", "go on showing changes");
  runsOnManager(ls, list);

  const offers = program
    .command("offers [filter...]")
    .description("search the market, cheapest first")
    .option(WORKLOAD, "use this workload's filter and disk, and estimate its rate")
    .option("--filter <filter>", "such as 'gpu_name=RTX_4090 num_gpus>=2'")
    .option("--disk <gb>", "the disk that prices include", gigabytes)
    .option("--interruptible", "the prices of bids")
    .option("--best", "the lowest costs per unit of the workload's work")
    .option("-n, --limit <count>", "how many to show", wholeNumber(1, 500), 20);
  runsOnManager(offers, showOffers);

  const deploying = program
    .command("deploy [words...]")
    .usage("[options] <workload> [offer...]")
    .description("rent offers for a workload, or else the best ones; shows the price and asks")
    .option(WORKLOAD, "the workload, if it is not an argument")
    .option("-n, --count <count>", "how many offers to choose (default: 1)", wholeNumber(1, 100))
    .option("--filter <filter>", "choose by this filter, not the workload's")
    .option("--max-price <dollars>", "the most for each, an hour with its disk", dollarAmount)
    .option("--disk <gb>", "overrides the workload's disk", gigabytes)
    .option("--bid <dollars>", "rent interruptibly, at this bid an hour", dollarAmount)
    .option("--min-rate <rate>", "overrides the workload's benchmark gate", amount)
    .option("--max-hours <hours>", "end each after this long", hours)
    .option("--max-dollars <dollars>", "end each once it has cost this", dollarAmount)
    .option("--idle-minutes <minutes>", "end each once it has been idle this long", amount)
    .option(...REQUEST_ID)
    .option("--dry-run", "make every check and show the price, but rent nothing");
  runsOnManager(withYes(withWait(deploying, "they run")), deploy);
}

function addOrder(program: Command, name: OrderName, description: string, until: string, yes?: string): void {
  const command = program
    .command(name)
    .description(description)
    .argument("<ids...>", "instances", ids)
    .option("--reason <text>", "for the event log");
  runsOnManager(withYes(withWait(command, until), yes), giveOrder(name));
}

function addWorkerAccess(program: Command): void {
  const logs = program
    .command("logs")
    .description("show an instance's log")
    .argument("<id>", "an instance, or the word manager", (typed) =>
      /^\s*manager\s*$/i.test(typed) ? MANAGER_LOG : id(typed),
    )
    .option("--source <name>", "only this source, such as run or setup")
    .option("--container", "fetch Docker's log from Vast, and show that");
  runsOnManager(withLogOptions(logs), showInstanceLog);

  const executing = program
    .command("exec")
    .usage("[options] <id> -- <command...>")
    .description("run a command on an instance, and exit with its status")
    .argument("<id>", "an instance", id)
    .argument("<command...>")
    .option("--timeout <time>", "how long it may run (default: 60s)", duration);
  runsOnManager(executing, exec, EXIT.notRun);

  const shell = program
    .command("ssh")
    .usage("[options] <id> [-- command...]")
    .description("open a shell on an instance with this machine's ssh")
    .argument("<id>", "an instance", id)
    .argument("[command...]")
    .option("-i, --identity <file>", "the private key; else a local manager's, and ssh's own")
    .option("--attach-key", "first have Vast let your public key in: that of -i, or the one in ~/.ssh")
    .option("-L, --forward <ports>", "forward a port: 8080, or as ssh's -L", repeated)
    .option("--proxy", "go through Vast's proxy, not straight to the machine");
  runsOnManager(shell, ssh, EXIT.notRun);
}

function addTasks(program: Command): void {
  // Here too, so that they may come before the subcommand.
  const tasks = withManagerOptions(program.command("tasks")).description(
    "list, submit, wait for, cancel or retry tasks",
  );
  const listing = tasks
    .command("list", { isDefault: true })
    .alias("ls")
    .description("list tasks, oldest first")
    .option(WORKLOAD, "only this workload's")
    .option("--batch <id>", "only this batch's", id)
    .option("--state <state>", "only those in this state, such as failed")
    .option("--after <id>", "only those after this task", id)
    .option("-n, --limit <count>", "how many (default: 1000)", wholeNumber(1, 10_000));
  runsOnManager(listing, listTasks);

  const batches = tasks
    .command("batches")
    .description("list batches, newest first")
    .option(WORKLOAD, "only this workload's")
    .option("-n, --limit <count>", "how many (default: 50)", wholeNumber(1, 1_000));
  runsOnManager(batches, listBatches);

  const submit = tasks
    .command("submit [command...]")
    .usage("[options] --workload <name> [-- command...]")
    .description("queue one command, several, or those of a file")
    .requiredOption(WORKLOAD, "whose workers run them")
    .option("-c, --command <line>", "a task; repeat it for more", repeated)
    .option("-f, --file <file>", "one command a line, or JSON; - reads standard input")
    .option("-e, --env <name[=value]>", "a variable for every task; repeat it for more", withVariable)
    .option("--name <text>", "names the batch")
    .option("--batch <id>", "add to this batch", id)
    .option("--attempts <count>", "tries for each task (default: 3)", wholeNumber(1, 100))
    .option("--task-timeout <time>", "for each try (default: 24h)", duration)
    .option(...REQUEST_ID);
  runsOnManager(withYes(withWait(submit, "the batch has ended")), submitTasks);

  const wait = tasks
    .command("wait")
    .description("wait until a batch has ended; fails unless every task succeeded")
    .argument("<batch>", "a batch's id", id)
    .option("--timeout <time>", "give up after this long, such as 90s or 10m", duration);
  runsOnManager(wait, waitForBatch);

  const logs = tasks.command("logs").description("show a task's log").argument("<id>", "a task", id);
  runsOnManager(withLogOptions(logs), showTaskLog);

  const selecting = (name: string) =>
    withYes(tasks.command(name).argument("[ids...]", "tasks", ids, []).option("--batch <id>", "all of this batch", id));
  runsOnManager(selecting("cancel").description("cancel queued and running tasks"), cancelTasks);
  const retry = selecting("retry").description("queue failed tasks again").option("--cancelled", "cancelled ones too");
  runsOnManager(retry, retryTasks);
}

function addFleetFile(program: Command): void {
  // Only these need the YAML library.
  const loaded =
    (name: "exportFile" | "diffFile" | "applyFile") =>
    async (manager: FoundManager, file: string | undefined, options: FileOptions) =>
      (await import("./fleet-file"))[name](manager, file, options);
  const exporting = program
    .command("export [file]")
    .description("write workloads, autopilots, settings and alert channels as YAML, without secrets")
    .option("--force", "replace the file if it exists");
  runsOnManager(exporting, loaded("exportFile"));

  const planning = (name: string) =>
    program
      .command(`${name} [file]`)
      .option("-f, --file <file>", "the same as the argument: fleet.yaml by default, or - for standard input")
      .option("--prune", "delete the workloads and channels that the file does not list");
  runsOnManager(
    planning("diff").description("show what a fleet file would change; exits with 2 if anything"),
    loaded("diffFile"),
  );
  runsOnManager(
    withYes(planning("apply").description("make the fleet match a file; shows its plan and asks")),
    loaded("applyFile"),
  );
}

/** The commands that talk to a running manager. None of them loads the server. */
export function addDailyCommands(program: Command): void {
  addRenting(program);
  addTasks(program);
  addWorkerAccess(program);
  addOrder(
    program,
    "stop",
    "stop instances; their disks stay, and bill",
    "Vast shows them stopped",
    "changes nothing: a stop never asks",
  );
  addOrder(program, "start", "start stopped instances; asks first", "they run");
  addOrder(program, "kill", "destroy instances; asks first", "Vast has confirmed that they are gone");
  addFleetFile(program);
}
