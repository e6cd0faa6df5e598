import { readlinkSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Overlay, overlayArguments } from './overlays.ts';
import { entriesOf, entryAt, isWithinAny } from './paths.ts';

type Bind = { kind: 'bind'; source: string; writable: boolean; overlay?: Overlay };
type Rule = { kind: 'hide'; writable?: boolean } | Bind;

interface RuleTree {
  rule?: Rule;
  children: Map<string, RuleTree>;
}

/** What the mounts above a path have put there: the machine's own entry, nothing, or an entry of other folders. */
type Beneath = { kind: 'machine'; writable: boolean } | { kind: 'nothing' } | { kind: 'other'; sources: string[] };

const NOTHING: Beneath = { kind: 'nothing' };
const MAX_LINKS = 40;
/** Rebuilding a folder costs one mount for each entry. */
const MAX_REBUILT_ENTRIES = 100;

const readOnly = (source: string): Rule => ({ kind: 'bind', source, writable: false });
const hasBind = ({ rule, children }: RuleTree): boolean =>
  rule?.kind === 'bind' || rule?.writable === true || [...children.values()].some(hasBind);

/**
 * The files that one confined process sees, as rules for paths. The rule of the longest path wins, and a path without
 * one is read-only. A rule applies to where a path leads, once its links are resolved.
 */
export class FileView {
  private readonly root: RuleTree = { children: new Map() };
  private readonly forbidden: string[] = [];
  private readonly followed = new Map<string, { real: string; links: string[] }>();

  /** The folder holds only what other rules put in it. */
  empty(folder: string): void {
    this.treeAt(this.follow(folder).real).rule = { kind: 'hide' };
  }

  /** As `empty`, but writable. What is written there is held in memory, and gone when the process ends. */
  scratch(folder: string): void {
    this.reach(folder).rule = { kind: 'hide', writable: true };
  }

  /** As `empty`, for a file too, and later calls of `show` bring nothing of it back. */
  forbid(path: string): void {
    this.empty(path);
    this.forbidden.push(this.follow(path).real);
  }

  /** Makes the path readable, unless it is missing or forbidden, or has a rule already. */
  show(path: string): void {
    const { real } = this.follow(path);
    if (!entryAt(real) || isWithinAny(real, this.forbidden)) return;
    this.reach(path).rule ??= readOnly(real);
  }

  /** Makes the path readable whatever rule it has, unless it is missing. */
  grant(path: string, { writable = false } = {}): void {
    const { real } = this.follow(path);
    if (entryAt(real)) this.reach(path).rule = { kind: 'bind', source: real, writable };
  }

  /** Puts `source` in the place of `target`, which need not exist. */
  mount(source: string, target: string, { writable = false } = {}): void {
    this.reach(target).rule = { kind: 'bind', source, writable };
  }

  /** As `mount`, for an overlay. */
  overlay(overlay: Overlay, target: string): void {
    this.reach(target).rule = { kind: 'bind', source: overlay.upper, writable: true, overlay };
  }

  /** Bubblewrap's arguments, to follow a read-only mount of the whole machine. */
  toArguments(): string[] {
    const mounts = new Mounts();
    mounts.addChildren('/', this.root, { kind: 'machine', writable: false });
    return mounts.toArguments();
  }

  /** Keeps the links through which `path` is reached, and gives the tree at its end. */
  private reach(path: string): RuleTree {
    const { real, links } = this.follow(path);
    for (const link of links) this.treeAt(link).rule ??= readOnly(link);
    return this.treeAt(real);
  }

  private follow(path: string, depth = 0): { real: string; links: string[] } {
    if (dirname(path) === path) return { real: '/', links: [] };
    const known = this.followed.get(path);
    if (known) return known;
    const parent = this.follow(dirname(path), depth);
    const here = join(parent.real, basename(path));
    let found = { real: here, links: parent.links };
    if (depth < MAX_LINKS && entryAt(here)?.isSymbolicLink()) {
      const target = this.follow(resolve(parent.real, readlinkSync(here)), depth + 1);
      found = { real: target.real, links: [...parent.links, here, ...target.links] };
    }
    this.followed.set(path, found);
    return found;
  }

  private treeAt(path: string): RuleTree {
    let tree = this.root;
    for (const name of path.split('/').filter(Boolean)) {
      const child = tree.children.get(name) ?? { children: new Map() };
      tree.children.set(name, child);
      tree = child;
    }
    return tree;
  }
}

/**
 * The names with which a folder must be rebuilt in memory, or null if it can be mounted whole. A mount on a single file
 * vanishes when another process replaces the file, and a missing path cannot be mounted on. So where a rule covers a
 * file or a missing path, that entry is left out of its folder instead.
 */
function namesToRebuild(folder: string, { children }: RuleTree): string[] | null {
  const cannotBeCovered = ([name, child]: [string, RuleTree]): boolean => {
    const path = join(folder, name);
    const entry = entryAt(path);
    const isCovered = child.rule !== undefined && (child.rule.kind === 'hide' || child.rule.source !== path);
    return isCovered ? !entry?.isDirectory() : !entry && hasBind(child);
  };
  if (![...children].some(cannotBeCovered) || !entryAt(folder)?.isDirectory()) return null;
  const names = entriesOf(folder).map(({ name }) => name);
  return names.length <= MAX_REBUILT_ENTRIES ? names : null;
}

/** Turns rules into mounts, from the top down, since a later mount covers an earlier one. */
class Mounts {
  private readonly mounts: string[] = [];
  private readonly inMemory: string[] = [];

  toArguments(): string[] {
    return [...this.mounts, ...this.inMemory.flatMap((folder) => ['--remount-ro', folder])];
  }

  addChildren(folder: string, { children }: RuleTree, beneath: Beneath): void {
    for (const [name, child] of children) {
      const below =
        beneath.kind === 'other'
          ? { ...beneath, sources: beneath.sources.map((source) => join(source, name)) }
          : beneath;
      this.add(join(folder, name), child, below);
    }
  }

  private add(path: string, tree: RuleTree, beneath: Beneath): void {
    const { rule } = tree;
    if (beneath.kind === 'machine' ? !entryAt(path) : !hasBind(tree)) return;
    if (rule?.kind === 'bind' && rule.source === path && entryAt(path)?.isSymbolicLink()) {
      if (beneath.kind !== 'machine') this.mounts.push('--symlink', readlinkSync(path), path);
      return;
    }
    // An earlier process may have left a link where bubblewrap is about to make a mount point.
    for (const source of beneath.kind === 'other' ? beneath.sources : [])
      if (entryAt(source)?.isSymbolicLink()) rmSync(source, { force: true });

    if (rule?.kind === 'hide' && rule.writable) this.mounts.push('--tmpfs', path);
    else if (rule?.kind === 'hide') this.hide(path, tree, beneath);
    else if (rule && (rule.writable || rule.source !== path)) this.bind(path, tree, rule);
    else if (rule || (beneath.kind === 'machine' && !beneath.writable)) this.show(path, tree, beneath);
    else this.addChildren(path, tree, beneath);
  }

  private hide(path: string, tree: RuleTree, beneath: Beneath): void {
    if (beneath.kind === 'machine' && !entryAt(path)?.isDirectory()) {
      this.mounts.push('--ro-bind', '/dev/null', path);
      return;
    }
    this.makeEmpty(path, beneath);
    this.addChildren(path, tree, NOTHING);
  }

  private bind(path: string, tree: RuleTree, { source, writable, overlay }: Bind): void {
    this.mounts.push(
      ...(overlay ? overlayArguments(overlay, path) : [writable ? '--bind' : '--ro-bind', source, path]),
    );
    const sources = overlay ? [source, overlay.lower] : [source];
    this.addChildren(path, tree, source === path ? { kind: 'machine', writable } : { kind: 'other', sources });
  }

  private show(path: string, tree: RuleTree, beneath: Beneath): void {
    const names = namesToRebuild(path, tree);
    if (!names) {
      // The entry may be gone by the time bubblewrap starts, as a lock file is.
      if (beneath.kind !== 'machine' || beneath.writable) this.mounts.push('--ro-bind-try', path, path);
      this.addChildren(path, tree, { kind: 'machine', writable: false });
      return;
    }
    const children = new Map(tree.children);
    for (const name of names) {
      children.set(name, { rule: readOnly(join(path, name)), children: new Map(), ...children.get(name) });
    }
    this.makeEmpty(path, beneath);
    this.addChildren(path, { children }, NOTHING);
  }

  private makeEmpty(folder: string, beneath: Beneath): void {
    if (beneath.kind === 'nothing') {
      this.mounts.push('--dir', folder);
      return;
    }
    this.mounts.push('--tmpfs', folder);
    this.inMemory.push(folder);
  }
}
