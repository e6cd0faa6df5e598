import type { RunSettingsLayer } from '@countersign/shared';
import { dotnet, go, gradle, make, maven, ruby, rust } from './languages.ts';
import { node } from './node.ts';
import { allOf, Project } from './project.ts';
import { python } from './python.ts';

/** A key with nothing to say is left out. */
export type Detected = Pick<RunSettingsLayer, 'setup' | 'verify' | 'test'>;

/** Setup and checks as the files in one folder of a repository suggest them. The commands start at its top. */
export function detectCommands(repo: string, folder = '.'): { detected: Detected; warnings: string[] } {
  const project = new Project(repo, folder);
  const toolchains = [node, python, rust, go, ruby, dotnet].map((detect) => detect(project));
  // A project that has both builds the same code with each.
  const withMaven = maven(project);
  toolchains.push(withMaven.test ? withMaven : gradle(project));
  // A Makefile beside a language's own tests nearly always calls them, so it would run them twice.
  if (!toolchains.some(({ test }) => test)) toolchains.push(make(project));
  const setup = toolchains.flatMap((toolchain) => toolchain.setup ?? []);
  const tests = toolchains.flatMap((toolchain) => toolchain.test ?? []);
  const builds = toolchains.flatMap(({ test, buildForTest }) => (test && buildForTest) || []);
  const verify = [...toolchains.flatMap(({ checks }) => checks ?? []), ...tests];
  return {
    detected: {
      ...(setup.length > 0 && { setup }),
      ...(verify.length > 0 && { verify }),
      ...(tests.length > 0 && { test: allOf([...builds, ...tests]) }),
    },
    warnings: toolchains.flatMap(({ warnings }) => warnings ?? []),
  };
}

/**
 * Checks that give the detected test command arguments say how the tests are meant to be run, and without those it may
 * fail on every commit. Any other check may be a linter, under which every probe would pass.
 */
export function testAsChecked(test: string, checks: string[]): string {
  const withArguments = checks.filter(
    (check) => check.startsWith(`${test} `) && !/[;&|<>#\n]/.test(check.slice(test.length)),
  );
  return checks.includes(test) || withArguments.length === 0 ? test : allOf(withArguments);
}
