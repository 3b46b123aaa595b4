// The esbuild plugin injects this into a build from `stdin`, to get a chance to name the files to watch.
export {};
