import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { canRunScript, containerOf } from "../container";
import { lacksSshd, startSshd } from "./sshd";

export const canHost = canRunScript && !lacksSshd;

/** A port in front of `target`, such as a NAT or Vast's proxy. */
export async function startRelay(target) {
  const pairs = new Set();
  const relay = {
    port: 0,
    isOpen: true,
    connections: 0,
    /** As after a laptop's sleep: our side is gone, and the far side has not been told. */
    forget() {
      for (const { near, far } of pairs) {
        near.unpipe(far);
        far.unpipe(near).resume();
        near.destroy();
      }
    },
  };
  const server = createServer((near) => {
    relay.connections++;
    if (!relay.isOpen) return near.destroy();
    const far = connect(target, "127.0.0.1");
    pairs.add({ near, far });
    for (const socket of [near, far]) socket.setNoDelay().on("error", () => {});
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    for (const { near, far } of pairs) for (const socket of [near, far]) socket.destroy();
    server.close();
  });
  return Object.assign(relay, { port: server.address().port });
}

/**
 * Vast's part for rentals that are dialled: each runs its real `onstart`, and OpenSSH lets in the keys that were
 * attached to it, and no other. `direct` and `proxy` are the two ways there.
 */
export async function hostRentals(vast) {
  const sshd = await startSshd();
  const [direct, proxy] = [await startRelay(sshd.port), await startRelay(sshd.port)];
  const [containers, boots] = [new Map(), new Map()];
  const address = {
    public_ipaddr: "127.0.0.1",
    ports: { "22/tcp": [{ HostIp: "0.0.0.0", HostPort: String(direct.port) }] },
    ssh_host: "localhost",
    ssh_port: proxy.port,
  };
  let authorized;
  function host() {
    const keys = vast.rentals().flatMap((rental) => rental.sshKeys.map((key) => `${key}\n`));
    if (keys.join("") !== authorized) writeFileSync(sshd.authorizedKeysFile, keys.join(""));
    authorized = keys.join("");
    for (const rental of vast.history()) {
      const boot = rental.containerIsUp ? rental.boots : 0;
      if (boot === (boots.get(rental) ?? 0)) continue;
      boots.set(rental, boot);
      if (!containers.has(rental.id)) containers.set(rental.id, containerOf(rental, { VAST_MANAGER_TICK: "0.1" }));
      const container = containers.get(rental.id);
      if (boot) vast.patch(rental.id, address);
      void container.stop().then(() => boot && container.start());
    }
  }
  host();
  const timer = setInterval(host, 20);
  onTestFinished(() => clearInterval(timer));
  return { sshd, direct, proxy, containers, env: { SSH_USER: sshd.env.SSH_USER, PUBLIC_URL: undefined } };
}
