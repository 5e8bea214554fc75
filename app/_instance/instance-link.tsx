import Link from "next/link";
import { instancePath } from "./instance";

export function InstanceLink({ id, className = "link" }: { id: number; className?: string }) {
  return (
    <Link href={instancePath(id)} prefetch={false} className={className}>
      #{id}
    </Link>
  );
}
