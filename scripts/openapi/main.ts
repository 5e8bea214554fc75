import { readFileSync, writeFileSync } from "node:fs";
import { describeReplies, REPLIES_FILE } from "./replies";

const current = describeReplies();
if (!process.argv.includes("--check")) writeFileSync(REPLIES_FILE, current);
else if (readFileSync(REPLIES_FILE, "utf8") !== current) {
  console.error(`${REPLIES_FILE} no longer matches the types of the replies. Run: npm run openapi`);
  process.exitCode = 1;
}
