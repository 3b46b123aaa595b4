// All that code for pages may know of Node. The build for pages defines it as undefined.
declare var process: { getBuiltinModule?(id: "node:zlib"): { crc32(bytes: Uint8Array): number } } | undefined;
