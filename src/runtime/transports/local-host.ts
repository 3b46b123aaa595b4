/** Whether the host of a URL is sure to be loopback, with no lookup. */
export function isLocalHost({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/i.test(hostname);
}
