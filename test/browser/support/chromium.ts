import { existsSync } from "node:fs";

export const LAUNCH_OPTIONS = {
  executablePath: process.env.CHROMIUM_PATH ?? "/usr/bin/chromium",
  args: ["--no-sandbox", "--disable-background-networking", "--disable-component-update", "--no-first-run"],
};

/** Debian's `chromium-headless-shell`, which opens a page for a fraction of the whole browser's work. */
const HEADLESS_SHELL = "/usr/lib/chromium/chromium-headless-shell";

/** For pages that live for seconds, which is too short for optimised code to repay its compilation. */
export const LIGHT_LAUNCH_OPTIONS = {
  executablePath:
    !process.env.CHROMIUM_PATH && existsSync(HEADLESS_SHELL) ? HEADLESS_SHELL : LAUNCH_OPTIONS.executablePath,
  args: [...LAUNCH_OPTIONS.args, "--disable-gpu", "--js-flags=--no-maglev --no-turbofan --min-semi-space-size=32"],
};

export const DESKTOP = { viewport: { width: 1440, height: 900 } };
/** The narrowest screen that the dashboard supports. */
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
