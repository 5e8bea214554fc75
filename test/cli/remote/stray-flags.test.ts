import { Command } from "commander";
import { expect, test } from "vitest";
import { addDailyCommands } from "../../../server/cli/daily/commands";
import { runCommand } from "../../../server/cli/one-off/options";
import { refuseStrayFlags } from "../../../server/cli/remote/stray-flags";

const program = new Command();
addDailyCommands(program);
runCommand(program);
const check = (line) => () => refuseStrayFlags(program, line.split(" "));

test.for(["exec 12 nvcc --version", "ssh 12 df -h", "tasks submit -w r train --name a", "run --image x ls -e A"])(
  "`%s` is refused",
  (line) => expect(check(line)).toThrow("Put options first"),
);

test.for([
  "exec 12 -- nvcc --version",
  "exec 12 --help",
  "exec 12 uptime --json --url x",
  "ssh -L 8080 12 -i key",
  "tasks --url x submit -w r -f - --name a",
  "kill 12 --reason x",
])("`%s` is not", (line) => expect(check(line)).not.toThrow());
