import { useMediaQuery } from '@mantine/hooks';

/** Whether a media query matches. The library's default is false on the first render, which would flash a layout. */
export function useMedia(query: string): boolean {
  return useMediaQuery(query, undefined, { getInitialValueInEffect: false });
}
