// The packages of an npm, pnpm, yarn or bun workspace.
import { relative } from 'node:path';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { matchesFromTop } from '../../workspace/files/globs.ts';
import { type Package, parsePackage } from '../../workspace/files/package-json.ts';
import { excessOfYamlText } from '../yaml-limits.ts';
import type { Project } from './project.ts';

export interface NodePackage extends Package {
  project: Project;
}

const Globs = z.array(z.string());
const Workspaces = z.union([Globs, z.object({ packages: Globs }).transform(({ packages }) => packages)]).catch([]);
/** How far `**` is followed. */
const MAX_DEPTH = 3;

export const packageIn = (project: Project): NodePackage => ({
  ...parsePackage(project.read('package.json')),
  project,
});

function memberGlobs({ project, workspaces }: NodePackage): string[] {
  if (!project.has('pnpm-workspace.yaml')) return Workspaces.parse(workspaces);
  const text = project.read('pnpm-workspace.yaml');
  const document = parseDocument(excessOfYamlText(text) ? '' : text, { prettyErrors: false, uniqueKeys: false });
  return Workspaces.parse(document.errors.length === 0 && document.toJS());
}

function foldersMatching(project: Project, [part, ...rest]: string[], depth = 0): Project[] {
  if (part === undefined) return [project];
  const isWanted = (name: string): boolean =>
    name === part || (name !== 'node_modules' && !name.startsWith('.') && matchesFromTop(name, part));
  if (part !== '**') return project.subfolders(isWanted).flatMap((each) => foldersMatching(each, rest));
  const deeper = depth < MAX_DEPTH ? project.subfolders(isWanted) : [];
  return [
    ...foldersMatching(project, rest),
    ...deeper.flatMap((each) => foldersMatching(each, [part, ...rest], depth + 1)),
  ];
}

/** Those of `members` that a package depends on. */
export const dependenciesAmong = (members: NodePackage[], { dependencies, devDependencies }: Package): NodePackage[] =>
  members.filter(({ name }) => name && (Object.hasOwn(dependencies, name) || Object.hasOwn(devDependencies, name)));

function inDependencyOrder(members: NodePackage[]): NodePackage[] {
  const seen = new Set<NodePackage>();
  const visit = (member: NodePackage): NodePackage[] => {
    if (seen.has(member)) return [];
    seen.add(member);
    return [...dependenciesAmong(members, member).flatMap(visit), member];
  };
  return members.flatMap(visit);
}

/** Each comes after those that it depends on. */
function membersOf(root: NodePackage): NodePackage[] {
  const globs = memberGlobs(root).map((glob) => glob.replace(/^(!?)\.\//, '$1').replace(/\/$/, ''));
  const isExcluded = ({ folder }: Project): boolean =>
    globs.some((glob) => glob.startsWith('!') && matchesFromTop(relative(root.project.folder, folder), glob.slice(1)));
  const projects = globs
    .filter((glob) => !glob.startsWith('!'))
    .flatMap((glob) => foldersMatching(root.project, glob.split('/')))
    .filter((each) => each.has('package.json') && each.folder !== root.project.folder && !isExcluded(each));
  return inDependencyOrder([...new Map(projects.map((each) => [each.folder, each])).values()].map(packageIn));
}

/** The workspace that a package belongs to. One that belongs to none is its own root. */
export function workspaceOf(own: NodePackage): { root: NodePackage; members: NodePackage[] } {
  for (const root of own.project.parents.map(packageIn)) {
    const members = membersOf(root);
    if (members.some(({ project }) => project.folder === own.project.folder)) return { root, members };
  }
  return { root: own, members: membersOf(own) };
}
