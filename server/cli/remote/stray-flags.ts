import type { Command } from "commander";
import { CommandFailure, EXIT } from "./failures";

/** These say which manager is meant and how to talk to it, so they are ours wherever they stand. */
const OURS = /^(-y|--(url|token|demo|json|yes|wait|timeout))(=|$)/;

/** Without `--`, `exec 12 nvcc --version` would print our version, and a task would be queued without its options. */
export function refuseStrayFlags(program: Command, words: string[]): void {
  let command = program;
  let operands = 0;
  for (let at = 0; at < words.length && words[at] !== "--"; at++) {
    const word = words[at] ?? "";
    if (!word.startsWith("-") || word === "-") {
      const inner = command.commands.find((each) => each.name() === word);
      if (inner) command = inner;
      else operands++;
      continue;
    }
    const remoteAt = command.registeredArguments.findIndex((argument) => argument.name() === "command");
    if (remoteAt >= 0 && operands > remoteAt && !OURS.test(word)) {
      const message = `${word} may be meant for the command or for vast-manager. Put options first, then --, then the command.`;
      throw new CommandFailure(message, command.name() === "submit" ? EXIT.failed : EXIT.notRun);
    }
    if (command.options.some(({ short, long, required }) => required && [short, long].includes(word))) at++;
  }
}
