import { onTestFinished } from "vitest";
import { tempDirectory } from "../../../support/process";
import { runSshd } from "../../../support/sshd";

export { lacksSshd } from "../../../support/sshd";

export async function startSshd() {
  const sshd = await runSshd(tempDirectory());
  onTestFinished(sshd.stop);
  return sshd;
}
