import { Button } from "@/app/ui/button";

export function MachineButton({ machineId, onOpen }: { machineId: number; onOpen: (machineId: number) => void }) {
  return (
    <button type="button" onClick={() => onOpen(machineId)} className="font-medium hover:underline max-md:min-h-11">
      m{machineId}
    </button>
  );
}

export function BanButton({ machineId, verb, act }: { machineId: number; verb: string; act: (id: number) => void }) {
  return (
    <Button size="sm" aria-label={`${verb} machine ${machineId}`} onClick={() => act(machineId)}>
      {verb}
    </Button>
  );
}
