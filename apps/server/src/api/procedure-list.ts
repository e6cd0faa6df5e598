import type { AnyTRPCProcedure, TRPCProcedureType } from '@trpc/server';
import type { z } from 'zod';
import type { Meta } from './procedure.ts';
import { appRouter } from './router.ts';

export interface ProcedureEntry {
  /** Such as `runs.get`. */
  path: string;
  type: TRPCProcedureType;
  meta: Meta;
  input: z.ZodType;
}

/** The router, flattened. tRPC keeps this list by dotted path, but types it as a tree. */
export function listProcedures(): ProcedureEntry[] {
  const procedures = appRouter._def.procedures as unknown as Record<string, AnyTRPCProcedure>;
  return Object.entries(procedures).map(([path, { _def }]) => ({
    path,
    type: _def.type,
    meta: _def.meta as Meta,
    input: _def.inputs[0] as z.ZodType,
  }));
}
