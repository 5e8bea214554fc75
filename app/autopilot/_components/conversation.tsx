import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Bot, Send, Settings } from "lucide-react";
import { useState } from "react";
import { useRefreshOn, useRefreshOnChange } from "@/app/_lib/events";
import { formatNumber } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { type Outputs, queryClient, trpc } from "@/app/_lib/trpc";
import { Badge } from "@/app/ui/badge";
import { Button } from "@/app/ui/button";
import { EmptyState } from "@/app/ui/empty-state";
import { IconButton } from "@/app/ui/icon-button";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";
import { Textarea } from "@/app/ui/textarea";
import { MAX_MESSAGE_LENGTH, MAX_MESSAGES_LISTED } from "@/server/features/autopilot/agent/schema";
import { AgentDialog } from "./agent-dialog";
import { joinEvents, Message } from "./message";

const PAGE = 50;
type AgentStatus = Outputs["agent"]["status"];

function StatusBadge({ agent }: { agent: AgentStatus }) {
  if (!agent.enabled) return <Badge>Paused</Badge>;
  if (agent.thinking) return <Badge tone="accent">Thinking</Badge>;
  return (
    agent.error && (
      <Badge tone="danger" title={agent.error}>
        Failing
      </Badge>
    )
  );
}

function Composer() {
  const [text, setText] = useState("");
  const send = useMutation(
    trpc.agent.send.mutationOptions({
      onSuccess() {
        setText("");
        return queryClient.invalidateQueries(trpc.agent.pathFilter());
      },
    }),
  );
  const submit = () => text.trim() && !send.isPending && send.mutate({ text });
  return (
    <div className="flex items-end gap-2 border-t p-3">
      <Textarea
        rows={2}
        aria-label="Message to the agent"
        placeholder="Ask a question, or give a standing instruction"
        maxLength={MAX_MESSAGE_LENGTH}
        value={text}
        className="resize-none"
        onChange={setText}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          submit();
        }}
      />
      <Button variant="primary" icon={Send} loading={send.isPending} disabled={!text.trim()} onClick={submit}>
        Send
      </Button>
    </div>
  );
}

function Thread({ lastMessageId }: { lastMessageId: number | null }) {
  const [limit, setLimit] = useState(PAGE);
  const query = useQuery(
    trpc.agent.messages.queryOptions(
      { through: lastMessageId ?? 0, limit },
      { placeholderData: keepPreviousData, gcTime: 0 },
    ),
  );
  return (
    <QueryState query={query}>
      {({ messages }) => (
        // Reversed, so that the browser keeps it scrolled to the newest message.
        <div
          role="log"
          aria-label="Conversation"
          // biome-ignore lint/a11y/noNoninteractiveTabindex: a list that scrolls must be reachable by keyboard
          tabIndex={0}
          className="flex max-h-100 min-h-40 grow flex-col-reverse overflow-y-auto p-4"
        >
          <div className="flex flex-col gap-2.5">
            {messages.length === 0 && <p className="text-center text-muted">The agent has had nothing to say yet.</p>}
            {messages.length === limit && limit < MAX_MESSAGES_LISTED && (
              <Button size="sm" className="self-center" onClick={() => setLimit(limit + PAGE)}>
                Show earlier
              </Button>
            )}
            {joinEvents(messages).map((message) => (
              <Message key={message.id} message={message} />
            ))}
          </div>
        </div>
      )}
    </QueryState>
  );
}

export function Conversation() {
  const { canOperate } = useSession();
  const [editing, setEditing] = useState(false);
  const query = useQuery(trpc.agent.status.queryOptions());
  useRefreshOn(["settings"], trpc.agent.status.queryFilter());
  useRefreshOnChange("agent", trpc.agent.status.queryFilter());
  const active = query.data?.model ? query.data : undefined;
  return (
    <Section
      title="Agent"
      flush
      description={
        active
          ? `${active.model} · ${formatNumber(active.tokensToday)} of ${formatNumber(active.dailyTokens)} tokens today`
          : "Optional; one conversation for the whole fleet"
      }
      actions={
        active && (
          <>
            <StatusBadge agent={active} />
            {canOperate && <IconButton label="Agent settings" icon={Settings} onClick={() => setEditing(true)} />}
          </>
        )
      }
    >
      <QueryState query={query}>
        {(agent) =>
          agent.model ? (
            <div className="flex h-full flex-col">
              <Thread lastMessageId={agent.lastMessageId} />
              {canOperate && <Composer />}
            </div>
          ) : (
            <EmptyState icon={Bot} title="No model is configured">
              The scaler needs none. For an agent that explains the fleet and diagnoses failures, point LLM_BASE_URL and
              LLM_MODEL at any OpenAI-compatible endpoint.
            </EmptyState>
          )
        }
      </QueryState>
      {editing && active && <AgentDialog agent={active} onClose={() => setEditing(false)} />}
    </Section>
  );
}
