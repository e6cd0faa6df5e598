import { createHash } from 'node:crypto';

/** As long as a commit's hash, since it stands wherever one does. */
export const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 40);
