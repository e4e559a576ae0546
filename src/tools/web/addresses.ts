import ipaddr from "ipaddr.js";

/** All public IPv6 addresses lie here. The library calls unassigned space "unicast" too. */
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

export function isPublic(address: string): boolean {
  const ip = ipaddr.process(address);
  return ip.range() === "unicast" && (ip.kind() === "ipv4" || ip.match(GLOBAL_IPV6));
}

function covers(entry: string, host: string, address: string): boolean {
  const ip = ipaddr.process(address);
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return range[0].kind() === ip.kind() && ip.match(range);
  }
  return ipaddr.isValid(entry) ? ipaddr.process(entry).toString() === ip.toString() : entry.toLowerCase() === host;
}

/** Whether `address`, which `host` resolved to, may be connected to. */
export function mayReach(host: string, address: string, whitelist: readonly string[]): boolean {
  return isPublic(address) || whitelist.some((entry) => covers(entry, host, address));
}
