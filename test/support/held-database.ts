import Sqlite from 'better-sqlite3';
import { Home } from '../../apps/server/src/home.ts';
import type { World } from './world.ts';

/** Takes the write lock of the world's database, as another program would. Returns the function that gives it back. */
export function holdDatabase(world: World): () => void {
  const other = new Sqlite(new Home(world.home).database);
  other.exec('BEGIN IMMEDIATE');
  return () => void other.close();
}
