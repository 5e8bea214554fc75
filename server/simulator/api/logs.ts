import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Account } from "../model/account";
import type { Call } from "../model/faults";
import type { Rental } from "../model/rental";
import { ERROR_REPLIES, ok, type Reply } from "../model/replies";

const NOT_UPLOADED: Reply = {
  status: 403,
  body: "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>",
  headers: { "content-type": "application/xml" },
};

/** Container logs that hosts upload on request, to an address that needs no key. */
export class LogUploads {
  private readonly files = new LRUCache<string, { text: string; triesLeft: number }>({ max: 1000 });

  request(account: Account, { id = 0, body }: Call, origin: string): Reply {
    const rental = account.live.get(id);
    if (!rental) return ERROR_REPLIES.logsInvalidId;
    const lines = (rental.containerLog ?? defaultLog(rental))
      .split(/(?<=\n)/)
      .filter((line) => typeof body.filter !== "string" || line.includes(body.filter));
    const path = `/instance_logs/${randomBytes(16).toString("hex")}.log`;
    this.files.set(path, {
      text: lines.slice(-Number(body.tail ?? 1000)).join(""),
      triesLeft: rental.status === "offline" ? Infinity : account.quirks.logUploadTries,
    });
    return ok({ success: true, result_url: origin + path, msg: "The logs will be at result_url in a few seconds" });
  }

  download(path: string): Reply {
    const file = this.files.get(path);
    return file && file.triesLeft-- <= 0 ? { status: 200, body: file.text } : NOT_UPLOADED;
  }
}

function defaultLog({ id, boots, traits, row }: Rental): string {
  if (boots === 0) return row.status_msg ?? `Error response from daemon: No such container: C.${id}\n`;
  const started =
    row.image_runtype === "args"
      ? "The container has started\n"
      : "Server listening on 0.0.0.0 port 22.\nRunning /root/onstart.sh\n";
  if (traits.defect === "no_network") return started + "curl: (6) Could not resolve host\n".repeat(3);
  const crashed = row.actual_status === "exited" && row.intended_status === "running";
  return crashed ? `${started}CUDA error: GPU has fallen off the bus (Xid 79)\n` : started;
}
