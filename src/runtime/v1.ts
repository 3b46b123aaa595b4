// psc-lang/runtime/v1: what generated code imports. Code generated against it keeps running in every later release.
export type { Machine, Message, Protocol } from "../machine/machine.js";
export type { PayloadType } from "../machine/payload-type.js";
export type {
  Choice,
  Handler,
  Hooks,
  Interrupted,
  Member,
  NeedsInit,
  Observer,
  Passable,
  Picked,
  Picking,
  Prompt,
  Received,
  Returned,
  Seen,
  Sent,
} from "./host/handlers.js";
export { defineRole, type Role, type Uninferred } from "./host/role.js";
export { requires } from "./program/features.js";

/** The payload of a message with no fields. */
export type Empty = Record<never, never>;

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };
