import { useMutation } from "@tanstack/react-query";
import { queryClient, trpc } from "@/app/_lib/trpc";
import { useEdits } from "@/app/_lib/use-edits";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { NumberField } from "@/app/ui/number-field";
import { Switch } from "@/app/ui/switch";
import { AGENT_WORDS, type AgentSettings, agentSettingsSchema } from "@/server/features/autopilot/agent/schema";

export function AgentDialog({ agent, onClose }: { agent: AgentSettings; onClose: () => void }) {
  const form = useEdits(agent, agentSettingsSchema.shape, AGENT_WORDS);
  const save = useMutation(
    trpc.agent.configure.mutationOptions({ onSuccess: () => queryClient.invalidateQueries(trpc.agent.pathFilter()) }),
  );
  return (
    <ConfirmDialog
      title="Agent settings"
      confirmLabel="Save"
      disabled={!form.valid}
      onClose={onClose}
      onConfirm={() => save.mutateAsync(form.changes)}
    >
      <Switch
        label="Run the agent"
        hint="The scaler works either way."
        checked={form.values.enabled}
        onChange={form.bind("enabled").onChange}
      />
      <NumberField
        label="Check every (minutes)"
        hint="Events and your messages wake it sooner."
        {...form.bindNumber("intervalMinutes")}
      />
      <NumberField label="Steps in one run" {...form.bindNumber("maxSteps")} />
      <NumberField
        label="Tokens a day"
        hint="Diagnoses count too. It renews at 00:00 UTC."
        {...form.bindNumber("dailyTokens")}
      />
    </ConfirmDialog>
  );
}
