import { useMutation } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import type { ReactNode } from "react";
import { formatDph } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { api, queryClient, trpc } from "@/app/_lib/trpc";
import { Badge } from "@/app/ui/badge";
import { Button } from "@/app/ui/button";
import { Notice } from "@/app/ui/notice";
import { RelativeTime } from "@/app/ui/relative-time";
import { Section } from "@/app/ui/section";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";
import { actionInWords } from "@/server/features/autopilot/scaler/words";
import type { Action } from "@/server/store/shapes/plans";

const VERDICTS = [
  { verdict: "approve", label: "Approve", icon: Check },
  { verdict: "reject", label: "Reject", icon: X },
] as const;

function ActionRow({ action, byAgent, children }: { action: Action; byAgent?: boolean; children: ReactNode }) {
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-2 px-4 py-2.5">
      <div className="wrap-anywhere min-w-0 grow basis-64">
        <p className="font-medium">
          {actionInWords(action)} {byAgent && <Badge tone="violet">Agent</Badge>}
          {action.kind === "rent" && action.trial && <Badge>Trial</Badge>}
        </p>
        <p className="text-muted text-xs">{action.reason}</p>
      </div>
      <div className="flex gap-2 max-md:grow max-md:*:grow">{children}</div>
    </li>
  );
}

function whyEmpty({ mode, plan, need, demand, bootingWorkers, backlog }: ScalerStatus): string {
  if (mode === "off" && backlog) return "The autopilot is off, so it rents no worker for tasks, and ends none.";
  if (mode === "off") return "The autopilot is off. Set a target, then choose Suggest to see what it would do.";
  if (!plan) return "Planning…";
  if (bootingWorkers > 0) return "Nothing to do until the booting workers are ready.";
  if (backlog && !plan.obstacle && plan.actions.length === 0) return "Nothing to change.";
  if (demand.status === "idle")
    return need.rate > 0 ? "There is no work. The fleet shrinks if that lasts." : "There is no work.";
  if (plan.obstacle) return "Nothing can be done for now.";
  if (plan.actions.length > 0) return "Planning…";
  return need.rate === 0 ? "Nothing is needed." : "The target is covered, and no offer is clearly cheaper.";
}

export function Plan({ status }: { status: ScalerStatus }) {
  const { canOperate } = useSession();
  const { plan, suggestions } = status;
  const decide = useMutation({
    async mutationFn({ verdict, chosen }: { verdict: "approve" | "reject"; chosen: typeof suggestions }) {
      const failures: { id: number; text: string }[] = [];
      for (const { id, action } of chosen) {
        const fail = ({ message }: Error) => failures.push({ id, text: `${actionInWords(action)}: ${message}` });
        await api.scaler[verdict].mutate({ id }).catch(fail);
      }
      const done = verdict === "approve" ? "approved" : "rejected";
      const title =
        chosen.length === 1
          ? `It was not ${done}`
          : `${chosen.length - failures.length} of ${chosen.length} were ${done}`;
      return { title, failures };
    },
    onSettled: () => queryClient.invalidateQueries(trpc.scaler.get.queryFilter()),
  });
  const addedDph = suggestions.reduce((sum, { action }) => sum + (action.kind === "rent" ? action.dph : 0), 0);

  return (
    <Section
      title="Plan"
      flush
      description={plan && <RelativeTime lead="Made" at={plan.at} />}
      actions={
        canOperate &&
        suggestions.length > 1 && (
          <Button
            variant="primary"
            size="sm"
            loading={decide.isPending}
            onClick={() => decide.mutate({ verdict: "approve", chosen: suggestions })}
          >
            Approve all {suggestions.length}
            {addedDph > 0 && ` (+${formatDph(addedDph, 2)})`}
          </Button>
        )
      }
    >
      {decide.data && decide.data.failures.length > 0 && (
        <Notice
          tone="danger"
          title={decide.data.title}
          className="mx-4 mt-3"
          actions={
            <Button size="sm" onClick={decide.reset}>
              Dismiss
            </Button>
          }
        >
          {decide.data.failures.map(({ id, text }) => (
            <p key={id} className="wrap-anywhere text-muted">
              {text}
            </p>
          ))}
        </Notice>
      )}
      {plan?.obstacle && (
        <Notice tone="warn" className="mx-4 mt-3">
          {plan.obstacle}
        </Notice>
      )}
      {status.mode === "auto" && plan && plan.actions.length > 0 ? (
        <ul className="divide-y">
          {plan.actions.map((action) => (
            <ActionRow key={actionInWords(action)} action={action}>
              <Badge tone="ok">Ordered</Badge>
            </ActionRow>
          ))}
        </ul>
      ) : suggestions.length === 0 ? (
        <p className="px-4 py-3 text-muted">{whyEmpty(status)}</p>
      ) : (
        <ul className="divide-y">
          {suggestions.map(({ id, action, proposer }) => (
            <ActionRow key={id} action={action} byAgent={proposer === "agent"}>
              {canOperate &&
                VERDICTS.map(({ verdict, label, icon }) => (
                  <Button
                    key={verdict}
                    size="sm"
                    icon={icon}
                    disabled={decide.isPending}
                    onClick={() => decide.mutate({ verdict, chosen: suggestions.filter((each) => each.id === id) })}
                  >
                    {label}
                  </Button>
                ))}
            </ActionRow>
          ))}
        </ul>
      )}
    </Section>
  );
}
