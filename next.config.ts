import type { NextConfig } from "next";

const config: NextConfig = {
  poweredByHeader: false,
  devIndicators: false,
  // The address that the manager prints. Next allows only localhost by itself.
  allowedDevOrigins: ["127.0.0.1"],
  agentRules: false,
  experimental: {
    agentUpgrade: false,
    // A navigation waits for the connection. Otherwise the browser's error page would replace the dashboard.
    useOffline: true,
    // Most builds start from a fresh checkout, and nothing reads the maps of the pages' server code.
    turbopackFileSystemCacheForBuild: false,
    turbopackSourceMaps: false,
  },
  // `npm run typecheck` does this; repeating it would double the time an install takes.
  typescript: { ignoreBuildErrors: true },
};

export default config;
