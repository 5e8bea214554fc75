import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { queryClient, trpc } from "@/app/_lib/trpc";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Switch } from "@/app/ui/switch";
import { type AgentSettings, agentSettingsSchema } from "@/server/features/autopilot/agent/schema";
import { useNumberFields } from "./use-number-fields";

export function AgentDialog({ agent, onClose }: { agent: AgentSettings; onClose: () => void }) {
  const { intervalMinutes, maxSteps, dailyTokens } = agent;
  const [enabled, setEnabled] = useState(agent.enabled);
  const numbers = useNumberFields({ intervalMinutes, maxSteps, dailyTokens }, agentSettingsSchema.shape);
  const save = useMutation(
    trpc.agent.configure.mutationOptions({ onSuccess: () => queryClient.invalidateQueries(trpc.agent.pathFilter()) }),
  );
  return (
    <ConfirmDialog
      title="Agent settings"
      confirmLabel="Save"
      disabled={!numbers.valid}
      onClose={onClose}
      onConfirm={() => save.mutateAsync({ enabled, ...numbers.changes })}
    >
      <Switch label="Run the agent" hint="The scaler works either way." checked={enabled} onChange={setEnabled} />
      {numbers.field("intervalMinutes", "Check every (minutes)", { hint: "Events and your messages wake it sooner." })}
      {numbers.field("maxSteps", "Steps in one run")}
      {numbers.field("dailyTokens", "Tokens a day", { hint: "Diagnoses count too. It renews at 00:00 UTC." })}
    </ConfirmDialog>
  );
}
