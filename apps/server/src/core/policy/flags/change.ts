// What the changed files say of the head.
import { nameSome, plural } from '@countersign/shared/wording';
import type { ChangeOutline } from '../../model/change-outline.ts';
import type { RunRecord } from '../../model/run.ts';
import { present, type Remark } from './remark.ts';

const MANY_LINES = 1000;
const MANY_FILES = 40;

export function outlineAtHead({ head, base, work: { outline } }: RunRecord): ChangeOutline | null {
  return outline?.head === head && outline.base === base ? outline : null;
}

export function remarksOnChange(run: RunRecord): Remark[] {
  const outline = outlineAtHead(run);
  if (!outline) return [];
  const { missesScope, ciFiles, ruleFiles, dependencyFiles, codeLines, codeFiles } = outline;
  return present([
    missesScope && {
      code: 'outside_scope',
      text: `Nothing changed within its scope, ${nameSome(run.request.scope ?? [])}.`,
    },
    ciFiles.length > 0 && { code: 'ci_changed', text: `It changes how work is checked, in ${nameSome(ciFiles)}.` },
    ruleFiles.length > 0 && {
      code: 'rules_changed',
      text: `It changes what later agents obey, in ${nameSome(ruleFiles)}.`,
    },
    dependencyFiles.length > 0 && {
      code: 'dependencies_changed',
      text: `It changes what is installed, in ${nameSome(dependencyFiles)}.`,
    },
    (codeLines > MANY_LINES || codeFiles > MANY_FILES) && {
      code: 'large',
      text: `It adds or removes ${plural(codeLines, 'line')} of code in ${plural(codeFiles, 'file')}.`,
    },
  ]);
}
