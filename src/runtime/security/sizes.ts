export const KEY_BYTES = 32;
export const TAG_BYTES = 16;
