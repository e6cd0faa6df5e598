export const JUNIOR = 'scripted-junior';
export const EXPERT = 'scripted-expert';
export const SENIOR = 'scripted-senior';
export const JUDGE = 'scripted-judge';

/**
 * The expert has the junior's family, so the senior is chosen to review first, and no run waits when the expert runs
 * out of quota.
 */
export const SCRIPTED_AGENTS: Record<string, { family: string; usdPerMillion: { input: number; output: number } }> = {
  [JUNIOR]: { family: 'north', usdPerMillion: { input: 1.5, output: 15 } },
  [EXPERT]: { family: 'north', usdPerMillion: { input: 2.5, output: 25 } },
  [SENIOR]: { family: 'south', usdPerMillion: { input: 2.5, output: 25 } },
  [JUDGE]: { family: 'east', usdPerMillion: { input: 2.5, output: 25 } },
};

export const CONTEXT_WINDOW = 200_000;
