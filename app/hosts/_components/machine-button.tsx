export function MachineButton({ machineId, onOpen }: { machineId: number; onOpen: (machineId: number) => void }) {
  return (
    <button type="button" onClick={() => onOpen(machineId)} className="font-medium hover:underline max-md:min-h-11">
      m{machineId}
    </button>
  );
}
