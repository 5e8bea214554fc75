import { existsSync } from "node:fs";

/** Debian's `chromium-headless-shell`, which opens a page for a fraction of the work of the whole browser. */
const HEADLESS_SHELL = "/usr/lib/chromium/chromium-headless-shell";

export const LAUNCH_OPTIONS = {
  executablePath: process.env.CHROMIUM_PATH ?? (existsSync(HEADLESS_SHELL) ? HEADLESS_SHELL : "/usr/bin/chromium"),
  args: [
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
  ],
};

export const DESKTOP = { viewport: { width: 1440, height: 900 } };
/** The narrowest screen that the dashboard supports. */
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
