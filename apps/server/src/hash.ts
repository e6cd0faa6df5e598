import { createHash } from 'node:crypto';

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

/** As long as a commit's hash, since it stands wherever one does. */
export const digest = (text: string): string => sha256(text).slice(0, 40);
