import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const isOnPath = (name: string) => (process.env.PATH ?? "").split(delimiter).some((dir) => existsSync(join(dir, name)));

/** For `skipIf`. CI installs these programs, so there the absence of one is a failure. */
export const lacksProgram = (name: "traefik" | "prometheus" | "rclone") =>
  !isOnPath(name) && !process.env.REQUIRE_PROGRAMS;
