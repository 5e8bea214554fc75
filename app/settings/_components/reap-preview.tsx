import { gpuLabel } from "@/app/_instance/instance";
import { formatDph, formatRelative, plural } from "@/app/_lib/format";
import { useFleetStatus } from "@/app/_lib/live";
import { useNow } from "@/app/_lib/use-now";
import { Notice } from "@/app/ui/notice";

/** The unmanaged rentals that `reapUnregistered` destroys. */
export function ReapPreview() {
  const status = useFleetStatus();
  const now = useNow();
  const doomed =
    status?.unmanaged.flatMap(({ reapableAt, ...rest }) =>
      reapableAt ? [{ ...rest, at: Date.parse(reapableAt) }] : [],
    ) ?? [];
  return (
    <>
      {!status?.inventory.known ? (
        <Notice tone="warn">
          Vast's list of rentals cannot be read now, so more may be destroyed than is shown here.
        </Notice>
      ) : (
        doomed.length === 0 && <Notice tone="ok">No rental on the account would be destroyed now.</Notice>
      )}
      {doomed.length > 0 && (
        <Notice
          tone="danger"
          title={`This destroys ${plural(doomed.length, "unmanaged rental")}, and every file on ${doomed.length === 1 ? "it" : "them"}.`}
        >
          <ul aria-label="Rentals to be destroyed" className="mt-1 flex flex-col gap-1">
            {doomed.map((instance) => (
              <li key={instance.vastId}>
                Vast {instance.vastId}
                {instance.label && ` “${instance.label}”`}:{" "}
                {instance.at <= now ? "due now" : `due ${formatRelative(instance.at, now)}`}
                <p className="text-xs">
                  {[gpuLabel(instance), instance.image, formatDph(instance.billedDph)].filter(Boolean).join(" · ")}
                </p>
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </>
  );
}
