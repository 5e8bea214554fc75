"use client";
import { QueryClientProvider } from "@tanstack/react-query";
import { usePathname } from "next/navigation";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import { type ReactNode, Suspense, useEffect, useState } from "react";
import { useOrderRequest } from "@/app/_instance/orders";
import { lazy } from "@/app/_lib/lazy";
import { useReconnectOnWake } from "@/app/_lib/live";
import { queryClient } from "@/app/_lib/trpc";
import { useDoubleClickGuard } from "@/app/ui/double-click";
import { SkeletonRows } from "@/app/ui/skeleton";
import { Toasts } from "@/app/ui/toast";
import { StaleBanner } from "./connection";
import { BottomNav, TopBar } from "./phone-bars";
import { ShortcutsDialog } from "./shortcuts-dialog";
import { Sidebar } from "./sidebar";
import { useShortcuts } from "./use-shortcuts";

const CommandPalette = lazy(() => import("./command-palette"));
const OrderDialog = lazy(() => import("@/app/_instance/order-dialog"));
const ExecDialog = lazy(() => import("@/app/_instance/exec-dialog"));

export function Shell({ children }: { children: ReactNode }) {
  const signingIn = usePathname() === "/sign-in";
  return (
    <QueryClientProvider client={queryClient}>
      <NuqsAdapter>{signingIn ? children : <Dashboard>{children}</Dashboard>}</NuqsAdapter>
      <Toasts />
    </QueryClientProvider>
  );
}

function Dashboard({ children }: { children: ReactNode }) {
  const [overlay, setOverlay] = useState<"palette" | "help">();
  const onSearch = () => setOverlay("palette");
  const onHelp = () => setOverlay("help");
  const onClose = () => setOverlay(undefined);
  useShortcuts({ onSearch, onHelp });
  useReconnectOnWake();
  useDoubleClickGuard();
  const [mounted, setMounted] = useState(false);
  useEffect(() => setMounted(true), []);
  const placeholder = <SkeletonRows rows={8} />;
  const orderRequest = useOrderRequest();

  return (
    <>
      <a href="#main" className="fixed top-2 left-2 z-50 not-focus:-translate-y-20 rounded-md border bg-surface p-3">
        Skip to content
      </a>
      <Sidebar onSearch={onSearch} onHelp={onHelp} />
      <TopBar onSearch={onSearch} />
      <div className="md:pl-52">
        <StaleBanner />
        <main
          id="main"
          className="mx-auto flex max-w-[1800px] flex-col gap-3 p-3 pb-[calc(var(--bottom-nav)+1rem)] md:gap-4 md:px-6 md:py-4"
        >
          {/* A page's data can arrive before its code does, and it would then not match HTML made at build time. */}
          <Suspense fallback={placeholder}>{mounted ? children : placeholder}</Suspense>
        </main>
      </div>
      <BottomNav />
      {overlay === "help" && <ShortcutsDialog onClose={onClose} />}
      <Suspense>{overlay === "palette" && <CommandPalette onClose={onClose} onHelp={onHelp} />}</Suspense>
      <Suspense>
        {orderRequest?.order === "exec" && <ExecDialog {...orderRequest} />}
        {orderRequest && orderRequest.order !== "exec" && <OrderDialog {...orderRequest} order={orderRequest.order} />}
      </Suspense>
    </>
  );
}
