import pino, { type Logger } from 'pino';
import { Refusal } from './core/model/refusal.ts';

const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

/** JSON lines on stderr, written at once so that a crash loses none. Stdout is for people. */
export function openLog(env: NodeJS.ProcessEnv): Logger {
  const level = env.COUNTERSIGN_LOG || 'warn';
  if (!LEVELS.includes(level)) {
    throw new Refusal('invalid', `COUNTERSIGN_LOG is "${level}". Use one of: ${LEVELS.join(', ')}.`);
  }
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      redact: ['token', 'env', '*.token', '*.env', '*.headers'],
    },
    pino.destination({ fd: 2, sync: true }),
  );
}
