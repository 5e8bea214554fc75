import { ChevronLeft } from "lucide-react";
import { ButtonLink } from "./button";

/** Goes above a page's header. */
export function BackLink({ href, children }: { href: string; children: string }) {
  return (
    <ButtonLink
      href={href}
      size="sm"
      variant="ghost"
      icon={ChevronLeft}
      className="-my-3 -ml-3 self-start md:-mt-1 md:-ml-2.5"
    >
      {children}
    </ButtonLink>
  );
}
