import { BlockList, isIP } from "node:net";

const INWARD = new BlockList();
for (const range of [
  ...["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16"],
  "224.0.0.0/3",
]) {
  const [address = "", bits] = range.split("/");
  INWARD.addSubnet(address, Number(bits));
}
const GLOBAL_IPV6 = new BlockList();
GLOBAL_IPV6.addSubnet("2000::", 3, "ipv6");

/**
 * A host states its own address. A name, or a private address, would point a proxy into its operator's own network.
 * Only a simulated Vast has its machines there.
 */
export function publicHost(stated: string | null, isSimulated: boolean): string | null {
  const version = isIP(stated ?? "");
  if (!stated || version === 0) return null;
  const isPublic = version === 4 ? !INWARD.check(stated) : GLOBAL_IPV6.check(stated, "ipv6");
  return isPublic || isSimulated ? stated : null;
}
