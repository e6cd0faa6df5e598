// For CLIs that can enforce an answer's form. Their strict modes want every property required and no others allowed.
import { Confidence, Criterion, PlanTask, type Role, Severity } from '@countersign/shared';
import { z } from 'zod';

const optionalText = z.string().nullable();

const Review = z.strictObject({
  summary: z.string(),
  criteria: z.array(
    z.strictObject({ id: z.string(), status: z.enum(['met', 'partial', 'not_met']), note: optionalText }),
  ),
  findings: z.array(
    z.strictObject({
      severity: Severity,
      text: z.string(),
      file: optionalText,
      line: z.number().nullable(),
      criterion: optionalText,
      remedy: optionalText,
    }),
  ),
  resolved: z.array(z.string()),
  checklist: z.array(z.strictObject({ text: z.string(), state: z.enum(['done', 'partial', 'not_done']) })),
  confidence: Confidence,
  verdict: z.enum(['approve', 'changes_required']),
});

const Ruling = z.strictObject({ reasons: z.string(), head: z.string(), verdict: z.enum(['cleared', 'rejected']) });

const Spec = z.strictObject({ spec: z.string(), acceptance: z.array(Criterion.strict()) });

const Plan = z.strictObject({ overview: z.string(), tasks: z.array(PlanTask.strict()) });

function jsonSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { target: 'draft-7' });
  return rest;
}

export const ANSWER_SCHEMAS: Partial<Record<Role, Record<string, unknown>>> = {
  review: jsonSchema(Review),
  adjudicate: jsonSchema(Ruling),
  arbitrate: jsonSchema(Ruling),
  spec: jsonSchema(Spec),
  plan: jsonSchema(Plan),
  plan_fix: jsonSchema(Plan),
};
