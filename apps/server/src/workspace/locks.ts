interface LockRequest {
  exclusive: boolean;
  grant(): void;
}

/**
 * Reader-writer locks by name. They are granted in the order of the requests, so an exclusive request is never starved.
 */
export class Locks {
  /** The holders come first in each queue. */
  private readonly queues = new Map<string, LockRequest[]>();

  exclusive<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.hold(name, true, work, signal);
  }

  shared<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.hold(name, false, work, signal);
  }

  private async hold<T>(name: string, exclusive: boolean, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    const queue = this.queues.get(name) ?? [];
    this.queues.set(name, queue);
    const request: LockRequest = { exclusive, grant: () => {} };
    const granted = new Promise<void>((resolve) => {
      request.grant = resolve;
    });
    signal?.addEventListener('abort', request.grant);
    queue.push(request);
    grantFront(queue);
    try {
      await granted;
      signal?.throwIfAborted();
      return await work();
    } finally {
      signal?.removeEventListener('abort', request.grant);
      queue.splice(queue.indexOf(request), 1);
      if (queue.length === 0) this.queues.delete(name);
      grantFront(queue);
    }
  }
}

function grantFront(queue: LockRequest[]): void {
  for (const [place, request] of queue.entries()) {
    if (place === 0 || !request.exclusive) request.grant();
    if (request.exclusive) return;
  }
}
