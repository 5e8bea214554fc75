import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import { CircleCheck, Info, OctagonAlert, TriangleAlert } from "lucide-react";
import { Suspense, useState } from "react";
import { toast } from "sonner";
import { lazy } from "@/app/_lib/lazy";
import { useLive } from "@/app/_lib/live";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { useIsPhone } from "@/app/_lib/use-media-query";
import { Button, ButtonLink } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Dialog } from "@/app/ui/dialog";
import { Notice } from "@/app/ui/notice";
import { TONE_TEXT } from "@/app/ui/tone";
import type { FleetStatus } from "@/server/core/fleet/status";
import type { InstanceView } from "@/server/core/fleet/view";
import { attentionItems, type Remedy } from "./attention-items";

const UnmanagedDialog = lazy(() => import("./unmanaged-dialog"));
const MoveAccountDialog = lazy(() => import("./move-account-dialog"));
const VastLoginDialog = lazy(() => import("./vast-login-dialog"));
const ICONS = { danger: OctagonAlert, warn: TriangleAlert, info: Info };
const DIALOG_LABELS = { unmanaged: "Review", login: "Log in", release: "Release", move: "Move" };
const ROW_REM = { desk: 2.5, phone: 3.25 };

type AttentionStripProps = { instances: InstanceView[]; status: FleetStatus; held: boolean };

export function AttentionStrip({ instances, status, held }: AttentionStripProps) {
  const items = attentionItems(instances, status);
  const { canOperate } = useSession();
  const isPhone = useIsPhone();
  const isLive = useLive(({ connection }) => connection === "live");
  const [dialog, setDialog] = useState<"all" | keyof typeof DIALOG_LABELS>();
  const close = () => setDialog(undefined);
  const release = useMutation(
    trpc.fleet.releaseHold.mutationOptions({ onSuccess: () => toast.success("Hold released") }),
  );
  const resume = useMutation(
    trpc.workloads.resume.mutationOptions({ onSuccess: () => toast.success("Automatic rentals resumed") }),
  );

  // The strip sits above the list, so it keeps its height while the pointer is on a row.
  const wantedRows = Math.min(Math.max(items.length, 1), isPhone ? 1 : 3);
  const [rowCount, setRowCount] = useState(wantedRows);
  if (!held && rowCount !== wantedRows) setRowCount(wantedRows);
  const rowRem = isPhone ? ROW_REM.phone : ROW_REM.desk;

  function remedyButton(remedy: Remedy | undefined) {
    if (!remedy) return null;
    if (remedy.kind === "link")
      return (
        <ButtonLink
          size="sm"
          href={remedy.href}
          target={remedy.href.startsWith("/") ? undefined : "_blank"}
          prefetch={false}
          onClick={close}
        >
          {remedy.label}
        </ButtonLink>
      );
    if (!canOperate && remedy.kind !== "unmanaged") return null;
    if (remedy.kind === "resume")
      return (
        <Button size="sm" loading={resume.isPending} onClick={() => resume.mutate({ name: remedy.workload })}>
          Resume{" "}
        </Button>
      );
    return (
      <Button size="sm" onClick={() => setDialog(remedy.kind)}>
        {DIALOG_LABELS[remedy.kind]}
      </Button>
    );
  }

  return (
    <section aria-label="Needs attention" className="overflow-clip rounded-lg border bg-surface">
      <ul style={{ height: `${rowCount * rowRem}rem` }} className="divide-y">
        {items.length === 0 && (
          <li className="flex h-full items-center gap-2.5 px-3 md:px-4">
            <CircleCheck className={isLive ? "text-ok" : "text-muted"} />
            {isLive ? "Nothing needs your attention" : "Nothing needed your attention when last connected"}
          </li>
        )}
        {items.slice(0, rowCount).map(({ key, tone, title, detail, remedy }, index) => {
          const Icon = ICONS[tone];
          return (
            <li
              key={key}
              style={{ height: `${rowRem}rem` }}
              className={clsx(
                "flex items-center gap-2 pr-1 pl-3 md:pr-1.5 md:pl-4",
                TONE_TEXT[tone],
                tone !== "info" && "bg-current/6",
              )}
            >
              <button
                type="button"
                onClick={() => setDialog("all")}
                className="flex h-full min-w-0 grow items-center gap-2.5 text-left normal-nums -outline-offset-2"
              >
                <Icon />
                <span className="flex min-w-0 gap-x-2.5 max-md:flex-col">
                  <span className="shrink-0 truncate font-medium text-fg">{title}</span>
                  <span className="truncate text-muted max-md:text-xs">{detail}</span>
                </span>
              </button>
              {index === rowCount - 1 && items.length > rowCount && (
                <Button size="sm" variant="ghost" onClick={() => setDialog("all")} className="max-md:px-1.5">
                  +{items.length - rowCount} more
                </Button>
              )}
              {remedyButton(remedy)}
            </li>
          );
        })}
      </ul>

      <Dialog title="Needs attention" size="lg" open={dialog === "all"} onClose={close}>
        {items.length === 0 && <Notice tone="ok">Everything has cleared.</Notice>}
        {items.map(({ key, tone, title, detail, remedy }) => (
          <Notice key={key} tone={tone} title={title} actions={remedyButton(remedy)}>
            <p className="text-muted">{detail}</p>
          </Notice>
        ))}
      </Dialog>
      <ConfirmDialog
        danger
        open={dialog === "release"}
        onClose={close}
        title="Release the hold?"
        description={status.conditions.find(({ kind }) => kind === "hold")?.message}
        confirmLabel="Release the hold"
        onConfirm={() => release.mutateAsync()}
      >
        <p>
          The monitor judges the held instances afresh, and kills each one that still looks dead, erasing its disk. If
          the fault lies with Vast or the network, wait: the hold clears when they recover.
        </p>
      </ConfirmDialog>
      <Suspense>{dialog === "unmanaged" && <UnmanagedDialog rentals={status.unmanaged} onClose={close} />}</Suspense>
      <Suspense>
        {dialog === "move" && <MoveAccountDialog account={status.account} instances={instances} onClose={close} />}
        {dialog === "login" && (
          <VastLoginDialog wanted={status.conditions.some(({ kind }) => kind === "two_factor")} onClose={close} />
        )}
      </Suspense>
    </section>
  );
}
