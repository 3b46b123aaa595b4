import { buildStep, type PluginOptions } from "./build-step.js";
import { NewFileWatcher } from "./new-file-watcher.js";
import { logOf, reportTo, type Context, type Log } from "./rollup-log.js";

export type { PluginOptions };

interface DevServer {
  readonly watcher: {
    add(paths: readonly string[]): unknown;
    on(event: "all", listener: (event: string, path: string) => void): unknown;
  };
  readonly ws: {
    send(payload: { type: "error"; err: Log & { stack: string; plugin: string } } | { type: "full-reload" }): void;
    on(event: "connection", listener: () => void): void;
  };
  readonly config: { readonly logger: { warn(message: string): void; error(message: string): void } };
}

interface Plugin {
  name: string;
  configResolved(config: { readonly root: string }): void;
  configureServer(server: DevServer): Promise<void>;
  buildStart(this: Context): Promise<void>;
  closeWatcher(): void;
}

/** Generates before each build, and in the dev server after each change. There an error shows, and the server stays up. */
export default function psc(options: PluginOptions = {}): Plugin {
  let root = ".";
  let serving = false;
  const newFiles = new NewFileWatcher(options);
  return {
    name: "psc",
    configResolved(config) {
      root = config.root;
    },
    async buildStart() {
      if (serving) return;
      await newFiles.addTo(this, root);
      reportTo(this, await buildStep(options, root));
    },
    closeWatcher: () => newFiles.close(),
    async configureServer({ watcher, ws, config: { logger } }) {
      serving = true;
      let failure: Log | undefined;
      let read: readonly string[] = [];
      const showFailure = (): void =>
        failure && ws.send({ type: "error", err: { ...failure, stack: "", plugin: "psc" } });
      const update = async (): Promise<void> => {
        const { errors, warnings, inputs, folders } = await buildStep(options, root);
        read = inputs;
        // By itself Vite watches only its root.
        watcher.add([...inputs, ...folders]);
        for (const { message } of warnings) logger.warn(message);
        for (const { message } of errors) logger.error(message);
        if (failure && errors.length === 0) ws.send({ type: "full-reload" });
        failure = errors.length > 0 ? logOf(errors) : undefined;
        showFailure();
      };
      let latest = update();
      ws.on("connection", showFailure);
      watcher.on("all", (_, path) => {
        if (/(\.psc|psc\.yaml)$/i.test(path) || read.includes(path))
          latest = latest.then(update).catch((error: unknown) => logger.error(String(error)));
      });
      await latest;
    },
  };
}
