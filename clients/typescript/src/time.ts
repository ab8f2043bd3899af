/** Waits for a promise, or throws the signal's reason. The work behind the promise goes on. */
export async function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  signal.throwIfAborted();
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const abort = () => {
    reject(signal.reason);
  };
  signal.addEventListener("abort", abort);
  try {
    return await Promise.race([promise, aborted]);
  } finally {
    signal.removeEventListener("abort", abort);
  }
}

export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  try {
    await abortable(new Promise((resolve) => (timer = setTimeout(resolve, ms))), signal);
  } finally {
    clearTimeout(timer);
  }
}

/** Returns the pause after so many tries: it doubles from 0.1 to 3 seconds, with jitter. */
export function backoff(tries: number): number {
  return Math.min(100 * 2 ** tries, 3000) * (0.5 + Math.random() / 2);
}

export function checkDuration(name: string, ms: number, min = 0, max = Infinity): number {
  if (typeof ms === "number" && ms >= min && ms <= max) return ms;
  throw new RangeError(`${name} cannot be ${ms}; give milliseconds, from ${min} to ${max}`);
}
