import { formatDph, plural } from "@/app/_lib/format";
import type { InstanceView } from "@/server/core/fleet/view";
import { sum } from "@/server/lib/sum";
import { BOOTING_STATES } from "@/server/store/shapes/states";
import type { PlainOrder } from "./orders";

/** What an order will cost and lose, as sentences for its confirmation. */
export function orderEffects(order: PlainOrder, targets: readonly InstanceView[]): string[] {
  const some = (test: (instance: InstanceView) => boolean, sentence: (who: string) => string) => {
    const count = targets.filter(test).length;
    return count === 0 ? [] : [sentence(targets.length === 1 ? "this instance" : plural(count, "instance"))];
  };
  const billed = formatDph(sum(targets, ({ billedDph }) => billedDph));
  const losses = [
    ...some(
      ({ state }) => state === "running" || state === "draining",
      (who) => `Work in progress on ${who} is lost.`,
    ),
    ...some(
      ({ state }) => BOOTING_STATES.includes(state),
      (who) => `The start-up under way on ${who} is cut short.`,
    ),
  ];
  const pins = some(
    ({ pinned }) => pinned,
    (who) => `The pin on ${who} holds back only the autopilot, not this order.`,
  );
  const disk = "The disk is erased, with all downloaded data. This cannot be undone.";

  switch (order) {
    case "kill":
      return [...losses, disk, `Billing of ${billed} ends once Vast confirms.`, ...pins];
    case "drain":
      return [
        "The worker is asked to finish its current work, and is killed then or at the drain deadline.",
        disk,
        `Billing of ${billed} goes on until then.`,
        ...pins,
      ];
    case "stop":
      return [
        ...losses,
        "The disk is kept, and goes on billing.",
        "Someone else may rent the GPUs meanwhile, so a later start can fail.",
        ...pins,
      ];
    case "restart":
      return [
        "The run command is ended and started again, as it is. The container and its disk stay.",
        "Work that it does not finish within a few seconds is lost.",
      ];
    case "reboot":
      return [
        ...losses,
        "Vast restarts the container, which keeps its disk and its GPUs, and goes on billing.",
        "The worker starts over, with the newest commands that were saved for its image and variables.",
      ];
    case "release":
      return [
        `The rental lives on at Vast, with its disk, and goes on billing ${billed}.`,
        "It is then listed as unmanaged: no limit, cap or order of this manager applies to it. You can adopt it again.",
      ];
    case "start":
      return [
        `Billing rises from ${billed} to ${formatDph(sum(targets, ({ dphTotal }) => dphTotal))}, if the cap allows.`,
        "If the GPUs have been rented out meanwhile, the start is cancelled and the disk is kept.",
      ];
  }
}
