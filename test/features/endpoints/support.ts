import { ADMIN_TOKEN, WORKLOAD } from "../../support/fleet";

export const SERVICE = { ports: [8000] };

export async function askEndpoints(fleet, query = {}, token = ADMIN_TOKEN) {
  const response = await fetch(`${fleet.url}/api/endpoints?${new URLSearchParams({ workload: WORKLOAD, ...query })}`, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
  });
  return { status: response.status, body: await response.json() };
}

export const endpointsOf = async (fleet, query = {}) => (await askEndpoints(fleet, query)).body.endpoints;
export const listedIds = async (fleet) => (await endpointsOf(fleet)).map(({ instanceId }) => instanceId);

/** Has the simulator show this address for the rental's port 8000, in place of one that it invents. */
export function showAddress({ vast }, vastId, host, port) {
  vast.patch(vastId, { public_ipaddr: host, ports: { "8000/tcp": [{ HostIp: "0.0.0.0", HostPort: String(port) }] } });
}
