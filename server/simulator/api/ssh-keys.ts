import type { Account } from "../model/account";
import type { Call } from "../model/faults";
import { ERROR_REPLIES, ok, type Reply, refusal } from "../model/replies";

/** The keys attached to each rental. No SSH server is simulated. */
export class SshKeys {
  private readonly attached = new Set<string>();

  attach({ live }: Account, { id = 0, body }: Call): Reply {
    if (!live.has(id)) return ERROR_REPLIES.noSuchInstance;
    const key = /^(ssh|ecdsa)-\S+ [A-Za-z0-9+/]+=*/.exec(String(body.ssh_key))?.[0];
    if (!key) return refusal(400, "invalid_args", "Invalid SSH key");
    if (this.attached.has(`${id} ${key}`)) return ERROR_REPLIES.sshKeyAttached;
    this.attached.add(`${id} ${key}`);
    return ok({ success: true, msg: "SSH key added" });
  }
}
