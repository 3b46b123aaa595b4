// The calls by which a generated file refuses a runtime that lacks what it needs.
import { hasNotices } from "../joint/graph.js";
import type { Protocol, Type } from "../joint/model.js";
import { hasRegions } from "../joint/regions.js";
import type { Catalogue } from "../projection/catalogue.js";
import { isBounded } from "../projection/type-catalogue.js";

/** Empty if the first runtime will do. The catalogue must be complete. */
export function requirements(protocols: ReadonlySet<Protocol>, catalogue: Catalogue): string {
  const fields = [...catalogue.messages.keys()].flatMap((message) => message.fields);
  const roles = [...protocols].flatMap((protocol) => catalogue.protocol(protocol).roles);
  const features = {
    notices: hasNotices(protocols),
    data: [...fields, ...catalogue.types.keys()].some(({ type }) => needsData(type)),
    "late roles": roles.some((role) => role.late),
    regions: hasRegions(protocols),
  };
  const calls = Object.entries(features).flatMap(([name, used]) => (used ? [`psc.requires("${name}");`] : []));
  if (calls.length === 0) return "";
  return ["// If this fails, psc-lang is older than the psc that generated this file.", ...calls].join("\n");
}

/** Declared types are looked at on their own. */
function needsData(type: Type): boolean {
  switch (type.kind) {
    case "timestamp":
    case "map":
    case "nullable":
    case "union":
      return true;
    case "string":
    case "bytes":
    case "float":
      return isBounded(type);
    case "list":
      return isBounded(type) || needsData(type.of);
    case "record":
      return type.fields.some((field) => needsData(field.type));
    default:
      return false;
  }
}
