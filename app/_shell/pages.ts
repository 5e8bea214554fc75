import { Activity, Bot, Boxes, HardDrive, ListChecks, Receipt, Server, Settings, Store, Users } from "lucide-react";
import { useSession } from "@/app/_lib/session";

/** In the order of the navigation. `key` follows "g" as a shortcut. */
const PAGES = [
  { href: "/", label: "Fleet", icon: Server, key: "f" },
  { href: "/offers", label: "Offers", icon: Store, key: "o" },
  { href: "/autopilot", label: "Autopilot", icon: Bot, key: "u" },
  { href: "/costs", label: "Costs", icon: Receipt, key: "c" },
  { href: "/tasks", label: "Tasks", icon: ListChecks, key: "t" },
  { href: "/hosts", label: "Hosts", icon: HardDrive, key: "h", wholeFleet: true },
  { href: "/activity", label: "Activity", icon: Activity, key: "a" },
  { href: "/workloads", label: "Workloads", icon: Boxes, key: "w" },
  { href: "/settings", label: "Settings", icon: Settings, key: "s", wholeFleet: true },
  { href: "/people", label: "People", icon: Users, key: "p" },
];
export type Page = (typeof PAGES)[number];

/** The pages that this person may open. */
export function usePages(): Page[] {
  const { isLimited } = useSession();
  return PAGES.filter((page) => !(isLimited && page.wholeFleet));
}

export const isCurrent = ({ href }: Page, pathname: string) =>
  href === "/" ? pathname === "/" || pathname.startsWith("/instances/") : pathname.startsWith(href);
