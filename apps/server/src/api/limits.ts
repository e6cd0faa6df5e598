export const LIMITS = {
  sockets: 256,
  subscriptionsPerSocket: 64,
  callsPerBatch: 100,
  /** What a socket's client may leave unread before it is dropped. */
  unreadBytes: 8 << 20,
};
