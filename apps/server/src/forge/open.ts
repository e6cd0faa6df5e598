import type { Forge, ForgeOptions } from './forge.ts';

/** Loads GitHub's client at the first call, as most servers never make one. */
export function openForge(forgeOptions: ForgeOptions): Forge {
  let loading: Promise<Forge> | undefined;
  const forge = (): Promise<Forge> => {
    loading ??= import('./github/github.ts').then(({ GitHub }) => new GitHub(forgeOptions));
    return loading;
  };
  return {
    startingPoint: async (repo, base) => (await forge()).startingPoint(repo, base),
    pushRemote: async (repo) => (await forge()).pushRemote(repo),
    publish: async (run, basis, signal) => (await forge()).publish(run, basis, signal),
    inspect: async (run, signal) => (await forge()).inspect(run, signal),
    updateDescription: async (run) => (await forge()).updateDescription(run),
    setStatus: async (run, commit, basis) => (await forge()).setStatus(run, commit, basis),
    withdrawStatus: async (run, commit) => (await forge()).withdrawStatus(run, commit),
    merge: async (run, basis, message) => (await forge()).merge(run, basis, message),
    leaveQueue: async (run, number) => (await forge()).leaveQueue(run, number),
    close: async (run) => (await forge()).close(run),
    issue: async (repo, number) => (await forge()).issue(repo, number),
    labelIssue: async (repo, number, change) => (await forge()).labelIssue(repo, number, change),
    labelledIssues: async (repo, label) => (await forge()).labelledIssues(repo, label),
  };
}
