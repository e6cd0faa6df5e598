/** Whether each word of `query` occurs somewhere in `text`, in any case. */
export function hasEveryWord(text: string, query: string): boolean {
  const lowered = text.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lowered.includes(word));
}
