import type { AgentView, MachineSettings } from '@countersign/shared';
import { oneLine } from '@countersign/shared/wording';
import { diagnosePrograms } from './agents.ts';

/** What only a person can mend. A quota comes back by itself. */
const LASTING: Partial<Record<NonNullable<AgentView['cause']>, string>> = {
  auth: 'its login was refused',
  billing: 'its account could not pay',
  unknown_model: 'its model is unknown',
  not_installed: 'its program was not found',
};

/**
 * What would keep these agents from working. It calls no model. In a fleet the CLIs
 * and logins are the workers', so only past calls can tell.
 */
export async function agentWarnings(
  machine: MachineSettings,
  used: AgentView[],
  env: NodeJS.ProcessEnv,
  isFleet: boolean,
): Promise<string[]> {
  const programs = isFleet
    ? []
    : await diagnosePrograms(
        machine,
        used.flatMap(({ name }) => machine.agents[name] ?? []),
        env,
      );
  return [
    ...programs
      .filter(({ status }) => status !== 'ok')
      .map(({ subject, detail, cure }) => oneLine(`${subject}: ${detail} ${cure}`)),
    ...used.flatMap(({ name, cause }) => {
      const why = cause && LASTING[cause];
      return why ? [`${name}: At its last call ${why}. Mend that, then run "countersign agents test ${name}".`] : [];
    }),
  ];
}
