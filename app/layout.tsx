import type { Metadata, Viewport } from "next";
import type { ReactNode } from "react";
import { RESTORE_THEME_SCRIPT } from "@/app/_lib/theme";
import { Shell } from "@/app/_shell/shell";
import "./globals.css";

export const metadata: Metadata = {
  description: "Runs a fleet of GPU workers rented on Vast.ai",
  icons: { icon: "/icon.svg", apple: "/icon-192.png" },
  robots: { index: false },
};

export const viewport: Viewport = {
  viewportFit: "cover",
  themeColor: [
    { media: "(prefers-color-scheme: light)", color: "#ffffff" },
    { media: "(prefers-color-scheme: dark)", color: "#131417" },
  ],
};

export default function RootLayout({ children }: { children: ReactNode }) {
  return (
    <html lang="en" suppressHydrationWarning>
      <head>
        <script>{RESTORE_THEME_SCRIPT}</script>
      </head>
      <body>
        <Shell>{children}</Shell>
      </body>
    </html>
  );
}
