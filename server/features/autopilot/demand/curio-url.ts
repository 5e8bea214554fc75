/** The settings of Curio's driver (YugabyteDB's pgx) and of libpq. Ours would send them to the server, which refuses them. */
const CLIENT_ONLY = new RegExp(
  `^(${[
    "load_balance(_hosts)?",
    "topology_keys",
    "fallback_to_topology_keys_only",
    "yb_servers_refresh_interval",
    "failed_host_reconnect_delay_secs",
    "pool_\\w+",
    "(statement|description)_cache_\\w+",
    "default_query_exec_mode",
    "prefer_simple_protocol",
    "min_read_buffer_size",
    "keepalives\\w*",
    "sslsni",
  ].join("|")})$`,
);

const PARTS = /^(?<start>postgres(?:ql)?:\/\/(?:[^/?]*@)?)(?<hosts>[^/?@]+)(?<end>[/?].*)?$/i;

/** One URL for each host, since Curio lists all of a cluster's and `URL` reads only one. Empty if any is malformed. */
export function urlsByHost(url: string): URL[] {
  const { start = "", hosts = "", end = "" } = PARTS.exec(url)?.groups ?? {};
  const urls = hosts.split(",").map((host) => start + host + end);
  return urls.every((each) => URL.canParse(each) && new URL(each).hostname) ? urls.map((each) => new URL(each)) : [];
}

export function withoutClientParameters(url: string): string {
  const [address, query = ""] = url.split(/\?(.*)/);
  const kept = [...new URLSearchParams(query)].filter(
    // `any` is the default, and our driver does not know it by name.
    ([name, value]) => !CLIENT_ONLY.test(name) && !(name === "target_session_attrs" && value === "any"),
  );
  return `${address}?${new URLSearchParams(kept)}`;
}
