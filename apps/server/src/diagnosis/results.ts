import type { Diagnosis } from '@countersign/shared';

export const ok = (subject: string, detail: string): Diagnosis => ({
  subject,
  status: 'ok',
  detail,
  cure: null,
  version: null,
});

export const warning = (subject: string, detail: string, cure: string): Diagnosis => ({
  ...ok(subject, detail),
  status: 'warning',
  cure,
});

export const fault = (subject: string, detail: string, cure: string): Diagnosis => ({
  ...ok(subject, detail),
  status: 'fault',
  cure,
});
