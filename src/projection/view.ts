// What determinising a module yields: views, the edges between them, and the frames that calls leave on the stack.
import type { ParallelNode, Region, Timer, Transition } from "../joint/model.js";
import type { Crossing } from "../joint/regions.js";
import type { Module, Position, Step } from "./position.js";

/** A position that the last seen event can lead to. */
export interface Item {
  readonly position: Position;
  readonly starts: readonly Timer[];
  /** Of the regions that the agent keeps or may interrupt, those that have ended and begun on the way here. */
  readonly crossing: Crossing;
  /** How the agent came here; nothing at an entry. */
  readonly step: Step | undefined;
}

export interface View {
  readonly module: Module;
  readonly kernel: readonly Item[];
  readonly edges: Map<string, Edge>;
  /** The run may be in an endless state, or get to one unseen, here or in a call that the agent has left. */
  readonly endless: boolean;
  /** The finals that can follow if the agent is dropped as failed before it sees more, here or in a call that it has left. */
  ifFailed: readonly string[];
  /** The finals that can be reached unseen, or the empty string. With no edges or action, those of `ifFailed` too. */
  ending: string;
  /** The same by `exitName`. A frame's next view depends on this. */
  exit: string;
  action: Action | undefined;
  /** Of the regions that the agent keeps or may interrupt, those that are over on arrival, innermost first. */
  leaves: readonly Region[];
  /** The views of those that then begin, outermost first. */
  enters: readonly View[];
  /** Set in such a view. Its kernel is where the region begins, and its moves and edges are interrupts. */
  readonly region: Region | undefined;
}

export interface Edge {
  readonly label: string;
  /** The receptions that bear the label. */
  readonly steps: readonly Step[];
  readonly push: Chain | undefined;
  readonly to: View;
}

/** Frames, outermost first. Edges share their tails. */
export interface Chain {
  readonly frame: Frame;
  readonly inner: Chain | undefined;
}

/** A caller that waits, at one of some calls, for `callee` to return. */
export interface Frame {
  readonly module: Module;
  readonly calls: readonly Position[];
  readonly callee: Module;
  /**
   * `entered`: the agent began the call itself. `heard`: it began unseen, and spent calls may lie between.
   * `root`: likewise at the start of a conversation, where the callee may be the outermost call itself.
   */
  readonly kind: "entered" | "heard" | "root";
  readonly returns: Map<string, View>;
  /** What can come with the mark of an interrupt around the call. They lead to views of the caller. */
  readonly interrupts: Map<string, Edge>;
}

export type Action =
  | { readonly kind: "send"; readonly moves: readonly Move[] }
  | { readonly kind: "enter"; readonly frame: Frame; readonly to: View }
  | { readonly kind: "each"; readonly dialogue: View; readonly to: View }
  | Fanout
  | { readonly kind: "end"; readonly outcome: string | undefined };

export interface Move {
  readonly transition: Transition;
  readonly steps: readonly Step[];
  readonly to: View;
}

export interface Fanout {
  readonly kind: "parallel";
  readonly positions: readonly (Position & { readonly node: ParallelNode })[];
  readonly branches: readonly View[];
  readonly to: Map<string, View>;
}

/** Something that a module's agent cannot tell, and would have to. */
export type Conflict = { readonly module: Module } & (
  | { readonly kind: "offer" | "timer" | "region"; readonly first: Item; readonly second: Item }
  /** After that exit of its callee the frame's call may have returned, or the run may be in an endless state. */
  | { readonly kind: "endless"; readonly returned: Item; readonly frame: Frame; readonly exit: string }
  /** One label calls for two things to be done to the stack. */
  | { readonly kind: "stack"; readonly first: Step; readonly second: Step }
  /** An unknown number of calls that still matter can begin unseen. */
  | { readonly kind: "depth"; readonly call: Position }
  | { readonly kind: "waiting"; readonly view: View; readonly expected: Step; readonly root: Module }
);

/** Whether the frame's callee may be the outermost call itself, so that its end is that of the run. */
export function mayBeOutermost({ kind, callee, module }: Frame): boolean {
  return kind === "root" && callee === module;
}

export function framesOf(chain: Chain | undefined): Frame[] {
  const frames: Frame[] = [];
  for (let link = chain; link; link = link.inner) frames.push(link.frame);
  return frames;
}
