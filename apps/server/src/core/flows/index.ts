import type { AnyFlowTable } from '../engine/flow.ts';
import { adjudication } from './adjudication.ts';
import { agentCall } from './agent-call.ts';
import { operation } from './operation.ts';
import { panel } from './panel.ts';
import { prepare } from './prepare.ts';
import { review } from './review.ts';
import { run } from './run.ts';
import { work } from './work.ts';

const FLOWS = [run, prepare, work, review, panel, adjudication, agentCall, operation];

export const ROOT_FLOW: string = run.flowName;
export const FLOW_TABLES: ReadonlyMap<string, AnyFlowTable> = new Map(
  FLOWS.map(({ flowName, table }) => [flowName, table]),
);
