/** Letting the event loop turn, between two pieces of work on its thread. */

// Read once, so that fake timers that an app's tests install later do not stall a sync.
const { setImmediate, MessageChannel } = globalThis as Partial<typeof globalThis>;

/** Not by a timer where there is another way, since a background tab runs one a second at most. */
export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    if (setImmediate) {
      setImmediate(resolve);
    } else if (MessageChannel) {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        // An open port can keep a process alive.
        port1.close();
        resolve();
      };
      port2.postMessage(undefined);
    } else {
      setTimeout(resolve);
    }
  });
}
