// Opens an agent's session, with the model and the effort of its settings.
import { type ClientContext, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import type { CallContext } from '../engine.ts';
import type { FailureReport } from '../failures/classify.ts';
import { classOfWording } from '../failures/wording.ts';
import { type ConfigOption, failureOfError, Initialized, Session } from './responses.ts';

/** A failure whose meaning follows from the request that met it. */
export class SessionFailure extends Error {
  constructor(
    readonly report: FailureReport,
    readonly conversationGone = false,
  ) {
    super(report.message);
  }
}

export interface OpenSession extends Session {
  sessionId: string;
  isResumable: boolean;
}

/** Whether the agent blames its account or its provider, whatever it was asked. */
const isRefusal = (report: FailureReport): boolean => (report.class ?? classOfWording(report.message)) !== null;

async function initialize(agent: ClientContext): Promise<'session/resume' | 'session/load' | null> {
  // With no files or terminals on offer, the agent uses its own tools, which the sandbox confines.
  const response = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  const { protocolVersion = 'none', agentCapabilities } = Initialized.catch({}).parse(response);
  if (protocolVersion !== PROTOCOL_VERSION)
    throw new Error(`The agent's protocol version is ${protocolVersion}, and Countersign's is ${PROTOCOL_VERSION}.`);
  if (agentCapabilities?.sessionCapabilities?.resume) return 'session/resume';
  return agentCapabilities?.loadSession ? 'session/load' : null;
}

export async function openSession(agent: ClientContext, { worktree, work }: CallContext): Promise<OpenSession> {
  const resumeMethod = await initialize(agent);
  const place = { cwd: worktree, mcpServers: [] };
  if (!work.resume) {
    const { sessionId, ...session } = Session.parse(await agent.request('session/new', place));
    if (!sessionId) throw new Error('The agent gave its session no id.');
    return { ...session, sessionId, isResumable: resumeMethod !== null };
  }
  if (!resumeMethod) throw new SessionFailure({ message: 'The agent cannot resume a conversation.' }, true);
  const sessionId = work.resume.id;
  const response = await agent.request(resumeMethod, { ...place, sessionId }).catch((error: unknown) => {
    const report = failureOfError(error);
    throw new SessionFailure(report, !isRefusal(report));
  });
  return { ...Session.parse(response), sessionId, isResumable: true };
}

const optionFor = (category: string, { configOptions }: Session): ConfigOption | undefined =>
  configOptions.find((option) => option.category === category) ?? configOptions.find(({ id }) => id === category);

/** Chooses among what a session offers. What cannot be chosen is told to `notice`. */
export class SessionOptions {
  private offered: Session;

  constructor(
    private readonly agent: ClientContext,
    private readonly session: OpenSession,
    private readonly notice: (text: string) => void,
  ) {
    this.offered = session;
  }

  /** Gives the model that will run, where that is known. */
  async chooseModel(model: string | undefined): Promise<string | undefined> {
    const { sessionId, models } = this.session;
    const option = optionFor('model', this.offered);
    const current = option?.currentValue ?? models?.currentModelId;
    if (model === undefined || model === current) return current;
    try {
      if (option) await this.set(option, model);
      else if (models) await this.agent.request('session/set_model', { sessionId, modelId: model });
      else this.notice(`The agent offers no choice of model, so it runs ${model} only if its command says so.`);
    } catch (error) {
      const report = failureOfError(error);
      const unknown = {
        class: 'unknown_model',
        message: `The agent does not take ${model}: ${report.message}`,
      } as const;
      throw new SessionFailure(isRefusal(report) ? report : unknown);
    }
    return model;
  }

  /** To follow `chooseModel`, as each model has levels of its own. */
  async chooseEffort(effort: string | undefined): Promise<void> {
    const option = optionFor('thought_level', this.offered);
    if (effort === undefined || effort === option?.currentValue) return;
    const ignored = (reason: string): void => this.notice(`The effort "${effort}" is not used: ${reason}`);
    if (option) await this.set(option, effort).catch((error: unknown) => ignored(failureOfError(error).message));
    else ignored('the agent offers no choice for this model.');
  }

  private async set({ id }: ConfigOption, value: string): Promise<void> {
    const { sessionId } = this.session;
    const response = await this.agent.request('session/set_config_option', { sessionId, configId: id, value });
    const offered = Session.parse(response);
    if (offered.configOptions.length > 0) this.offered = offered;
  }
}
