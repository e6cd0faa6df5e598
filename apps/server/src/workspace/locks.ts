interface Claim {
  exclusive: boolean;
  grant(): void;
}

/** A lock for each name, granted in the order asked for, so that an exclusive claim is never starved. */
export class Locks {
  /** The holders come first in each queue. */
  private readonly queues = new Map<string, Claim[]>();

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
    const claim: Claim = { exclusive, grant: () => {} };
    const granted = new Promise<void>((resolve) => {
      claim.grant = resolve;
    });
    signal?.addEventListener('abort', claim.grant);
    queue.push(claim);
    grantFront(queue);
    try {
      await granted;
      signal?.throwIfAborted();
      return await work();
    } finally {
      signal?.removeEventListener('abort', claim.grant);
      queue.splice(queue.indexOf(claim), 1);
      if (queue.length === 0) this.queues.delete(name);
      grantFront(queue);
    }
  }
}

function grantFront(queue: Claim[]): void {
  for (const [place, claim] of queue.entries()) {
    if (place === 0 || !claim.exclusive) claim.grant();
    if (claim.exclusive) return;
  }
}
