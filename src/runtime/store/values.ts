// The values of user code as bytes: what `structuredClone` keeps whole, in a format that depends on no Node version.
export { UnsavableError } from "./unsavable.js";
export { readValues } from "./value-reader.js";
export { writeValues } from "./value-writer.js";
