// These functions keep the relay from connecting to the network that it stands in.
import { BlockList, isIP } from "node:net";

function listOf(ranges) {
  const list = new BlockList();
  for (const range of ranges) {
    const [address, bits] = range.split("/");
    list.addSubnet(address, Number(bits), `ipv${isIP(address)}`);
  }
  return list;
}

/** IPv6 addresses that stand for IPv4 ones, such as mapped and NAT64 forms, lie outside this range. */
const GLOBAL_IPV6 = listOf(["2000::/3"]);

/** 168.63.129.16 looks public, but on Azure it is a service of the machine's own host. */
const NOT_PUBLIC = listOf(
  `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
  224.0.0.0/4 240.0.0.0/4 168.63.129.16/32 2001::/23 2001:db8::/32 2002::/16 3fff::/20`.split(
    /\s+/,
  ),
);

export function isPublic(address) {
  const family = isIP(address);
  if (family === 0 || (family === 6 && !GLOBAL_IPV6.check(address, "ipv6"))) return false;
  return !NOT_PUBLIC.check(address, `ipv${family}`);
}

export function notPublic() {
  return Object.assign(new Error("The address is not public."), { code: "ADDRESS_NOT_PUBLIC" });
}

/**
 * Makes the `lookup` of a connection, which then dials only what was checked here. A name that
 * changes its address after Recado's own check gains nothing by it.
 */
export function checkedLookup(lookup, isAllowed) {
  return (hostname, options, callback) =>
    lookup(hostname, { ...options, all: true }, (error, found) => {
      if (error) return callback(error);
      const isSafe = found.length > 0 && found.every(({ address }) => isAllowed(address));
      if (!isSafe) return callback(notPublic());
      return options.all
        ? callback(null, found)
        : callback(null, found[0].address, found[0].family);
    });
}
