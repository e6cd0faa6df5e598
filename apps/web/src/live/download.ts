import { download } from '../ui/download.ts';
import { toastError } from '../ui/toasts.tsx';
import { request, requireSuccess } from './http.ts';
import { withRetries } from './retry.ts';

async function fetchFile(path: string): Promise<Blob> {
  const response = await request(path);
  await requireSuccess(response);
  return response.blob();
}

/** Saves a file from the server. A plain link would carry no session. */
export function downloadFromServer(path: string, name: string): void {
  withRetries(() => fetchFile(path)).then((contents) => download(contents, name), toastError);
}
