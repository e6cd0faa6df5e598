import type { AccessRole } from '@countersign/shared';
import { integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';

export const tokens = sqliteTable('tokens', {
  name: text('name').primaryKey(),
  role: text('role').$type<AccessRole>().notNull(),
  hash: text('hash').notNull().unique(),
  createdBy: text('created_by').notNull(),
  createdAt: text('created_at').notNull(),
  /** False only for a token from a release that kept no list of valid tokens in the home. */
  listed: integer('listed', { mode: 'boolean' }).notNull().default(false),
  /** For the role `mcp`, the checkouts that it may submit to. */
  repos: text('repos', { mode: 'json' }).$type<string[]>().notNull().default([]),
});

export const tokenChanges = sqliteTable('token_changes', {
  id: integer('id').primaryKey({ autoIncrement: true }),
  /** The latest stored event at the time, which places the change in the audit list. */
  seq: integer('seq').notNull(),
  action: text('action').$type<'create_token' | 'revoke_token'>().notNull(),
  name: text('name').notNull(),
  role: text('role').$type<AccessRole>().notNull(),
  by: text('by').notNull(),
  at: text('at').notNull(),
});

/** A browser's sign-in. It holds only as long as its token does. */
export const sessions = sqliteTable('sessions', {
  hash: text('hash').primaryKey(),
  tokenHash: text('token_hash').notNull(),
  expiresAt: text('expires_at').notNull(),
});
