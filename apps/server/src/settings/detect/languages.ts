// The languages whose tools take few words to tell.

import { relative } from 'node:path';
import { shellWord } from '@countersign/shared/wording';
import type { Project, Toolchain } from './project.ts';

export function rust(project: Project): Toolchain {
  if (!project.has('Cargo.toml')) return {};
  // Where a workspace's root is itself a package, cargo tests that one alone.
  const isWorkspace = /^\[workspace\](?![\s\S]*^default-members)/m.test(project.read('Cargo.toml'));
  return {
    setup: project.has('Cargo.lock') ? project.command('cargo fetch') : undefined,
    test: project.command(isWorkspace ? 'cargo test --workspace' : 'cargo test'),
  };
}

export function go(project: Project): Toolchain {
  if (!project.has('go.mod') && !project.has('go.work')) return {};
  // `./...` stops at the edge of a module.
  const packages = project.has('go.work') ? "$(go list -m -f '{{.Path}}/...')" : './...';
  return {
    setup: project.has('go.sum') ? project.command('go mod download') : undefined,
    checks: [project.command(`go vet ${packages}`)],
    test: project.command(`go test ${packages}`),
  };
}

export function ruby(project: Project): Toolchain {
  if (!project.has('Gemfile.lock')) return {};
  const hasTask = /TestTask|Rails\.application/.test(project.read('Rakefile')) && project.has('test');
  const test = project.has('.rspec') ? 'bundle exec rspec' : hasTask ? 'bundle exec rake test' : undefined;
  return { setup: project.command('bundle install'), test: test && project.command(test) };
}

/** A wrapper is given to `sh`, as one that was committed on Windows is not executable. */
const wrapperOr = (root: Project, wrapper: string, tool: string): string =>
  root.has(wrapper) ? `sh ${wrapper}` : tool;

export function maven(project: Project): Toolchain {
  if (!project.has('pom.xml')) return {};
  // A module is built from the top of its reactor, together with the modules that it needs.
  let root = project;
  for (const parent of project.parents) {
    if (parent.read('pom.xml').includes(`<module>${relative(parent.folder, root.folder)}</module>`)) root = parent;
  }
  const module = root === project ? '' : ` -pl ${shellWord(relative(root.folder, project.folder))} -am`;
  return { test: root.command(`${wrapperOr(root, 'mvnw', 'mvn')} -B${module} test`) };
}

export function gradle(project: Project): Toolchain {
  const has = (each: Project, name: string): boolean => each.has(`${name}.gradle`) || each.has(`${name}.gradle.kts`);
  if (!has(project, 'build') && !has(project, 'settings')) return {};
  const root = [project, ...project.parents].find((each) => has(each, 'settings')) ?? project;
  const module = root === project ? '' : ` -p ${shellWord(relative(root.folder, project.folder))}`;
  // Older wrappers are written for bash.
  const tool = root.has('gradlew') ? 'bash gradlew' : 'gradle';
  return { test: root.command(`${tool} --no-daemon${module} test`) };
}

export function dotnet(project: Project): Toolchain {
  const named = (pattern: RegExp): string[] => project.names.filter((name) => pattern.test(name));
  const [file] = [...named(/\.slnx?$/), ...named(/\.(cs|fs|vb)proj$/)];
  if (!file) return {};
  // `dotnet test` builds only the projects that hold tests, and those that they need.
  return {
    checks: [project.command(`dotnet build ${shellWord(file)}`)],
    test: project.command(`dotnet test ${shellWord(file)}`),
  };
}

export function make(project: Project): Toolchain {
  const makefile = ['GNUmakefile', 'makefile', 'Makefile'].map((name) => project.read(name)).join('\n');
  const target = ['test', 'check'].find((name) =>
    new RegExp(`^([\\w-]+ +)*${name}( +[\\w-]+)* *:(?!:?=)`, 'm').test(makefile),
  );
  return { test: target && project.command(`make ${target}`) };
}
