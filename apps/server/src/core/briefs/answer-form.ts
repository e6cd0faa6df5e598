import { bullets, fenced, paragraphs } from './markdown.ts';

/** The sample is valid JSON, since models copy its form. What it cannot show, such as other values, goes in `notes`. */
export const sampleAnswer = (sample: object, notes: (string | false)[]): string =>
  paragraphs(
    'End your answer with one JSON object in this form, with your own values.',
    fenced(JSON.stringify(sample, null, 2), 'json'),
    bullets(notes.filter((note) => note !== false)),
  );
