import type { Account } from "../model/account";
import type { Call } from "../model/faults";
import { ERROR_REPLIES, ok, type Reply, refusal } from "../model/replies";

export function attachSshKey({ live }: Account, { id = 0, body }: Call): Reply {
  const rental = live.get(id);
  if (!rental) return ERROR_REPLIES.noSuchInstance;
  const key = /^(ssh|ecdsa)-\S+ [A-Za-z0-9+/]+=*/.exec(String(body.ssh_key))?.[0];
  if (!key) return refusal(400, "invalid_args", "Invalid SSH key");
  if (rental.sshKeys.includes(key)) return ERROR_REPLIES.sshKeyAttached;
  rental.sshKeys.push(key);
  return ok({ success: true, msg: "SSH key added" });
}
