/** Has the browser save the contents as a file called `name`. */
export function download(contents: Blob, name: string): void {
  const href = URL.createObjectURL(contents);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function downloadText(parts: string[], name: string): void {
  download(new Blob(parts, { type: 'text/plain' }), name);
}
