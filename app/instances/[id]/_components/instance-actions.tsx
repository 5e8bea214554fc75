import { useInstanceMenu } from "@/app/_instance/use-instance-menu";
import { ActionButtons } from "@/app/ui/action-buttons";
import type { InstanceView } from "@/server/core/fleet/view";
import { DiagnoseButton } from "./diagnose-button";

export function InstanceActions({ instance }: { instance: InstanceView }) {
  const menuFor = useInstanceMenu();
  return (
    <>
      <DiagnoseButton instanceId={instance.id} className="max-md:grow" />
      <ActionButtons items={menuFor(instance)} className="max-md:grow" />
    </>
  );
}
