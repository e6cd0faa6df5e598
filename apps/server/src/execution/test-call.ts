import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Agent, type AgentTest, sandboxInEffect } from '@countersign/shared';
import { clip, describeNoSandbox } from '@countersign/shared/wording';
import type { AgentWork, StepLimits, Workplace } from '../core/model/jobs.ts';
import type { AgentResult, StepResult } from '../core/model/results.ts';
import { Home } from '../home.ts';
import { fallbackIdentity } from '../workspace/config.ts';
import { withTemporaryFolder } from '../workspace/files/folders.ts';
import { git, gitEnvironment } from '../workspace/git.ts';
import type { Surroundings } from './executor.ts';
import { StepHost } from './jobs/host.ts';
import type { Launch } from './jobs/step.ts';

const TIME_MS = 90_000;
const MESSAGE_CHARS = 500;
const LIMITS: StepLimits = {
  timeMs: TIME_MS,
  wrapUpMs: null,
  idleMs: null,
  turnsPerCall: 5,
  usdPerCall: null,
  callMs: null,
  usd: null,
  tokens: null,
};

async function emptyRepository(repo: string, env: NodeJS.ProcessEnv): Promise<Workplace> {
  await mkdir(repo);
  const options = { cwd: repo, env: gitEnvironment(env), config: fallbackIdentity(new Map()) };
  await git(['init', '--quiet'], options);
  await git(['commit', '--quiet', '--allow-empty', '--no-gpg-sign', '--message=Start'], options);
  const base = await git(['rev-parse', 'HEAD'], options);
  return { repo, base, branch: 'probe', copy: [], setup: [], env: {}, commandTimeoutMs: TIME_MS };
}

function testWork(agent: Agent, head: string): AgentWork {
  const brief = 'This is a connection test. Use no tools. Answer with the one word: ready';
  const unused = { lens: null, task: null, resume: null, answerSchema: null, baselineModel: null, statusFile: null };
  return { kind: 'agent', agent, role: 'review', subject: head, head, brief, commit: null, ...unused };
}

function runHere(home: Home, launch: Launch): Promise<StepResult> {
  return new Promise((resolve, reject) => {
    const ignore = (): void => {};
    StepHost.open(home, {
      activity: ignore,
      progress: ignore,
      statusFile: ignore,
      finished: (_, result) => resolve(result),
    })
      .then((host) => host.launch(launch))
      .catch(reject);
  });
}

export interface TestCallResult {
  test: AgentTest;
  /** Null if the call could not be made, which says nothing about the agent. */
  call: AgentResult | null;
}

/** Makes one tiny read-only call, exactly as a run would, in an empty repository that is then thrown away. */
export async function makeTestCall(
  agent: Agent,
  surroundings: Surroundings,
  env: NodeJS.ProcessEnv,
): Promise<TestCallResult> {
  return withTemporaryFolder('probe', async (folder) => {
    const workplace = await emptyRepository(join(folder, 'repo'), env);
    const job = {
      key: { runId: 'probe', stepId: 'call' },
      workplace,
      limits: LIMITS,
      work: testWork(agent, workplace.base),
    };
    const result = await runHere(new Home(join(folder, 'home')), { job, surroundings, env });
    const { durationMs } = result;
    if (result.kind === 'aborted') {
      const mayTurnOff = sandboxInEffect(surroundings) === 'auto';
      const message = result.noSandbox ? describeNoSandbox({ ...result.noSandbox, mayTurnOff }) : result.message;
      return { test: { exit: result.exit, message, durationMs, costUsd: null }, call: null };
    }
    if (result.kind !== 'agent') throw new Error(`An agent call gave a result of the kind "${result.kind}".`);
    const said =
      result.limit === 'time'
        ? `No answer came within ${TIME_MS / 1000} s.`
        : (result.failure?.message ?? result.answer);
    const message = clip(said.trim(), MESSAGE_CHARS);
    const test = { exit: result.exit, message, durationMs, costUsd: result.telemetry.costUsd };
    return { test, call: { ...result, failure: result.failure && { ...result.failure, message } } };
  });
}
