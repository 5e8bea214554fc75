import { useLive } from "@/app/_lib/live";
import { Badge } from "@/app/ui/badge";

export function DemoMark() {
  if (!useLive((live) => live.status?.demo)) return null;
  return (
    <Badge tone="warn" title="A simulated marketplace: nothing is rented and nothing is billed">
      Demo
    </Badge>
  );
}
