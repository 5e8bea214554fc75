export const LAUNCH_OPTIONS = {
  executablePath: process.env.CHROMIUM_PATH ?? "/usr/bin/chromium",
  args: ["--no-sandbox", "--disable-background-networking", "--disable-component-update", "--no-first-run"],
};

export const DESKTOP = { viewport: { width: 1440, height: 900 } };
/** The narrowest screen that the dashboard supports. */
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
