import { useInstanceMenu } from "@/app/_instance/use-instance-menu";
import { Button } from "@/app/ui/button";
import type { InstanceView } from "@/server/core/fleet/view";
import { DiagnoseButton } from "./diagnose-button";

export function InstanceActions({ instance }: { instance: InstanceView }) {
  const menuFor = useInstanceMenu();
  return (
    <>
      <DiagnoseButton instanceId={instance.id} className="max-md:grow" />
      {menuFor(instance).map(({ label, icon, danger, onSelect }) => (
        <Button
          key={label}
          icon={icon}
          variant={danger ? "danger-outline" : "secondary"}
          onClick={onSelect}
          className="max-md:grow"
        >
          {label}
        </Button>
      ))}
    </>
  );
}
