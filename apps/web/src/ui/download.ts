/** Has the browser save what is at `href` as a file called `name`. */
export function download(href: string, name: string): void {
  Object.assign(document.createElement('a'), { href, download: name }).click();
}

export function downloadText(parts: string[], name: string): void {
  const href = URL.createObjectURL(new Blob(parts, { type: 'text/plain' }));
  download(href, name);
  URL.revokeObjectURL(href);
}
