import { formatDateTime } from "@/app/_lib/format";
import type { Outputs } from "@/app/_lib/trpc";
import { useWorkloads } from "@/app/_lib/units";
import { Notice } from "@/app/ui/notice";

/** What holds back the token that this browser is signed in with. */
export function OwnToken({ session: { name, role, workloads, expiresAt } }: { session: Outputs["auth"]["session"] }) {
  // The session is read once, and these follow a rename.
  const names = useWorkloads().data?.workloads.map((workload) => workload.name) ?? workloads ?? [];
  const reach = workloads ? ` of ${new Intl.ListFormat("en-GB").format(names) || "no workload"}` : "";
  return (
    <Notice title={`You are signed in as ${name}, ${role === "operator" ? "an operator" : "a viewer"}${reach}.`}>
      {expiresAt && `Your token ends on ${formatDateTime(expiresAt)}. `}
      {role === "operator" && !workloads
        ? "Those that you make must end by then."
        : `Only an operator ${workloads ? "of the whole fleet " : ""}can see and change tokens.`}
    </Notice>
  );
}
