import { createHash, randomBytes } from 'node:crypto';

/** The prefix lets a secret scanner, and our own scrubbing, know one on sight. */
export const newSecret = (): string => `cs_${randomBytes(32).toString('base64url')}`;

/** A secret of 256 random bits cannot be guessed from its hash, so it needs neither salt nor a slow function. */
export const hashOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');
