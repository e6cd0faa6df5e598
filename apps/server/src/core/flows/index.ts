import type { AnyFlowTable } from '../decision/flow.ts';
import { adjudication } from './adjudication.ts';
import { agentCall } from './agent-call.ts';
import { branchPush } from './branch-push.ts';
import { checklistStep } from './checklist-step.ts';
import { delivery } from './delivery.ts';
import { forge } from './forge.ts';
import { historyScan } from './history-scan.ts';
import { mergeQueue } from './merge-queue.ts';
import { operation } from './operation.ts';
import { panel } from './panel.ts';
import { pieces } from './pieces.ts';
import { plannedTask } from './planned-task.ts';
import { planning } from './planning.ts';
import { prepare } from './prepare.ts';
import { pullRequest } from './pull-request.ts';
import { pushGuards } from './push-guards.ts';
import { review } from './review.ts';
import { run } from './run.ts';
import { work } from './work.ts';

const FLOWS = [
  run,
  prepare,
  planning,
  pieces,
  plannedTask,
  checklistStep,
  work,
  review,
  panel,
  adjudication,
  delivery,
  historyScan,
  mergeQueue,
  pushGuards,
  branchPush,
  pullRequest,
  forge,
  agentCall,
  operation,
];

export const ROOT_FLOW: string = run.flowName;
export const FLOW_TABLES: ReadonlyMap<string, AnyFlowTable> = new Map(
  FLOWS.map(({ flowName, table }) => [flowName, table]),
);
