/** Each is a row of docs/limits.md. */
export const TRAFFIC_LIMITS = {
  pongWaitMs: 20_000,
  sockets: 256,
  subscriptionsPerSocket: 64,
  callsPerBatch: 100,
  /** A websocket's client is dropped once this much waits for it to read. */
  unreadBytes: 8 << 20,
  /** Over all the sockets and requests of one token. */
  unreadBytesPerClient: 32 << 20,
  /** How long replies wait for a client that is behind, before the limits on what is unread apply. */
  readerPatienceMs: 2000,
  /** Of one socket or batch. The others wait. */
  callsAtOnce: 8,
  readsAtOncePerClient: 16,
  replyBytesPerBatch: 16 << 20,
  /** A socket is not read while its unanswered calls are as large as this. */
  unansweredBytes: 8 << 20,
};
