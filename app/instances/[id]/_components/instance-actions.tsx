import { Button } from "@/app/_components/button";
import { useInstanceMenu } from "@/app/_components/instance/use-instance-menu";
import type { InstanceView } from "@/server/fleet/view";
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
