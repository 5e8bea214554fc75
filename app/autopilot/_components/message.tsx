import clsx from "clsx";
import { OctagonAlert, Wrench } from "lucide-react";
import { actorLabel } from "@/app/_events/event-line";
import { plural } from "@/app/_lib/format";
import type { Outputs } from "@/app/_lib/trpc";
import { RelativeTime } from "@/app/ui/relative-time";

const TEXT = "wrap-anywhere whitespace-pre-wrap";

type AgentMessage = Outputs["agent"]["messages"]["messages"][number];

/** Digests in a row become one, so that they do not push the talk out of view. */
export function joinEvents(messages: AgentMessage[]): AgentMessage[] {
  const joined: AgentMessage[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.kind === "events" && message.kind === "events") last.text += `\n${message.text}`;
    else joined.push({ ...message });
  }
  return joined;
}

export function Message({ message }: { message: AgentMessage }) {
  const { kind, author, at, text } = message;
  if (kind === "events" || kind === "summary") {
    return (
      <details className="text-muted text-xs">
        <summary className="truncate max-md:py-3.5">
          {kind === "summary"
            ? "Earlier messages were summarized"
            : `Told of ${plural(text.split("\n").length, "update")} from the event log`}
        </summary>
        <p className={clsx(TEXT, "mt-1 rounded-md bg-subtle p-2")}>{text}</p>
      </details>
    );
  }
  if (kind === "tool" || kind === "error") {
    const Icon = kind === "tool" ? Wrench : OctagonAlert;
    return (
      <p className={clsx(TEXT, "flex gap-1.5 text-xs", kind === "error" ? "text-danger" : "text-muted")}>
        <Icon className="mt-px size-3.5" />
        {text}
      </p>
    );
  }
  return (
    <div
      className={clsx(
        "max-w-[90%] rounded-lg px-3 py-2",
        kind === "operator" ? "self-end bg-accent/10" : "self-start bg-subtle",
      )}
    >
      <p className="text-muted text-xs">
        {actorLabel(author)} · <RelativeTime at={at} />
      </p>
      <p className={TEXT}>{text}</p>
    </div>
  );
}
