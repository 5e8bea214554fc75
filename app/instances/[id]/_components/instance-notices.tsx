import { LINK_DOWN, troubleOf } from "@/app/_instance/instance";
import { STATE_LOOKS } from "@/app/_instance/state-badge";
import { formatDph, formatPercent } from "@/app/_lib/format";
import { Meter } from "@/app/ui/meter";
import { Notice } from "@/app/ui/notice";
import { RelativeTime } from "@/app/ui/relative-time";
import type { InstanceDetail } from "@/server/core/fleet/view";
import { BOOTING_STATES } from "@/server/store/shapes/states";
import { EndNotice } from "./end-notice";
import { LinkNotice } from "./link-notice";

/** Whatever sets this instance apart from one that is simply working. */
export function InstanceNotices({ instance }: { instance: InstanceDetail }) {
  const { state, progress, idleSince, limits, symptoms, health } = instance;
  const trouble = troubleOf(instance);
  const showsProgress = BOOTING_STATES.includes(state) && progress !== null;
  return (
    <>
      <EndNotice instance={instance} />
      <LinkNotice instance={instance} />
      {trouble && trouble !== LINK_DOWN && (
        <Notice tone="warn" title={trouble}>
          {idleSince && (
            <p className="text-muted">
              <RelativeTime lead="It last worked" at={idleSince} />, and costs {formatDph(instance.billedDph)}.{" "}
              {limits.idleMinutes === null ? "It has no idle limit." : "Its idle limit will end it."}
            </p>
          )}
        </Notice>
      )}
      {state !== "killed" &&
        symptoms.map(({ code, message }) => message !== trouble && <Notice key={code} tone="warn" title={message} />)}
      {instance.kept && state !== "killed" && !trouble && (
        <Notice title="Adopted by hand: only an order, or a limit set here, destroys it" />
      )}
      {!trouble && health === "starting" && <Notice title="Not ready: its health check has yet to pass" />}
      {state !== "killed" && state !== "running" && (
        <Notice
          title={STATE_LOOKS[state].meaning}
          actions={
            showsProgress && (
              <span className="flex items-center gap-2 text-fg">
                <Meter label="Progress" value={progress} tone="info" className="w-20 md:w-40" />
                {formatPercent(progress)}
              </span>
            )
          }
        />
      )}
    </>
  );
}
