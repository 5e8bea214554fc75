import Link from "next/link";
import { usePathname } from "next/navigation";
import { type ComponentProps, useState } from "react";
import { isCurrent, type Page } from "./pages";

/** Fetches its page's code when pointed at, so that opening one page does not download all the others. */
export function NavLink({ page, children, ...props }: Omit<ComponentProps<typeof Link>, "href"> & { page: Page }) {
  const [wanted, setWanted] = useState(false);
  return (
    <Link
      href={page.href}
      prefetch={wanted}
      onPointerEnter={() => setWanted(true)}
      aria-current={isCurrent(page, usePathname()) ? "page" : undefined}
      {...props}
    >
      <page.icon />
      {page.label}
      {children}
    </Link>
  );
}
