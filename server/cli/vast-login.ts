import { messageOf } from "../lib/errors";
import { isSentMethod, tidyCode } from "../vast/login-methods";
import { printable } from "./terminal/output";
import type { Prompt } from "./terminal/prompt";
import type { VastAccess } from "./vast-access";

export interface LoginOptions {
  code?: string;
  method?: string;
  /** Absent when nobody is at a terminal. */
  ask?: Prompt;
}

const MOST_ANSWERS = 4;
const QUESTION = `Vast wants a two-factor login. Give your app's code or a backup code, or type "email" or "sms"
to have one sent. Enter alone skips the login: `;

/** Logs in with the code that was given, or asks for one. Returns why there is no session, or null. */
export async function logInFromCommand(
  access: VastAccess,
  { code, method, ask }: LoginOptions,
): Promise<string | null> {
  let chosen = method;
  let problem = "Vast wants a two-factor login";

  /** True once logged in. */
  async function take(answer: string): Promise<boolean> {
    const named = answer.toLowerCase();
    try {
      if (isSentMethod(named)) {
        await access.sendCode(named);
        chosen = named;
        problem = `Vast has sent a code by ${named}, for --method ${named} --code CODE`;
        return false;
      }
      await access.logIn({ code: answer, method: tidyCode("backup_code", answer) ? "backup_code" : chosen });
      return true;
    } catch (error) {
      problem = access.redact(messageOf(error));
      if (ask) console.error(printable(problem));
      return false;
    }
  }

  if (code !== undefined) return (await take(code)) ? null : problem;
  if (method && isSentMethod(method)) await take(method);
  for (let answers = 0; ask && answers < MOST_ANSWERS; answers++) {
    const answer = await ask(chosen && isSentMethod(chosen) ? `The code that Vast sent by ${chosen}: ` : QUESTION);
    if (!answer) break;
    if (await take(answer)) return null;
  }
  return problem;
}
