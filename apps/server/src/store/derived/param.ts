import { type SQL, sql } from 'drizzle-orm';

/** A parameter of a prepared statement. Unlike a bare placeholder, it is passed on without the column's encoding. */
export const param = (name: string): SQL => sql`${sql.placeholder(name)}`;
