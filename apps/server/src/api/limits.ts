export const LIMITS = {
  sockets: 256,
  subscriptionsPerSocket: 64,
  callsPerBatch: 100,
  /** A websocket's client is dropped once this much waits for it to read. */
  unreadBytes: 8 << 20,
};
