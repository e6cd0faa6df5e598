import { Store } from '../../apps/server/src/store/store.ts';

const parsed = (value) => (typeof value === 'string' && value.startsWith('{') ? JSON.parse(value) : value);

/** The rows of every derived table, by view. Neither the order of rows nor that of keys in their JSON matters. */
function derivedRows(database, store: Store) {
  const rowsOf = (table) =>
    new Set(
      database
        .select()
        .from(table)
        .all()
        .map((row) => Object.values(row).map(parsed)),
    );
  return Object.fromEntries(store.views.all.map(({ name, tables }) => [name, tables.map(rowsOf)]));
}

/** What the derived tables hold, and what they hold once they have been thrown away and rebuilt from the log. */
export async function beforeAndAfterRebuild(database, log) {
  const store = new Store(database, log);
  const before = derivedRows(database, store);
  for (const table of store.views.all.flatMap(({ tables }) => tables)) database.delete(table).run();
  database.$client.exec('UPDATE view_versions SET version = 0');
  const rebuilt = new Store(database, log);
  await rebuilt.views.rebuildInBackground(new AbortController().signal);
  return { before, after: derivedRows(database, rebuilt) };
}
