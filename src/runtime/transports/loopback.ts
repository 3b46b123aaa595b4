/** For a numeric address. Needs Node. */
export function isLoopback(address: string): boolean {
  const { BlockList } = process.getBuiltinModule("node:net");
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return loopback.check(address, address.includes(":") ? "ipv6" : "ipv4");
}
