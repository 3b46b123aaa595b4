/** Past any of these, a file is refused with `limit`. docs/limits.md states them. */
export const limits = {
  fileBytes: 16 * 1024 * 1024,
  tokens: 4_000_000,
  /** Later stages may recurse over the tree because of this one. */
  nesting: 256,
  errors: 50,
} as const;

export const fileTooLarge = {
  code: "limit",
  message: "This file is larger than the limit of 16 MiB.",
  help: "Split it into several files, and `import` what they share.",
} as const;
