import type { ReactNode } from 'react';
import { Kbd } from '../../ui/badge.tsx';
import { Dialog, DialogBody } from '../../ui/dialog.tsx';
import { MOD_KEY } from '../../ui/keys.ts';
import { Subsection } from '../../ui/layout.tsx';

const SHORTCUTS: Record<string, [what: string, ...keys: string[]][]> = {
  Anywhere: [
    ['Search and commands', `${MOD_KEY} K`],
    ['New run', 'N'],
    ['Send a form', `${MOD_KEY} Enter`],
    ['This list', '?'],
  ],
  Runs: [
    ['Next or previous run', 'J', 'K'],
    ['Open it', 'Enter'],
    ['Select it', 'X'],
    ['Filter', '/'],
  ],
  Digest: [
    ['Next or previous run', 'J', 'K'],
    ['Read its changes', 'D'],
    ['Merge it', 'M'],
    ['Merge all with nothing flagged', 'Shift M'],
  ],
  'A run': [
    ['Next or previous run', 'J', 'K'],
    ['Next or previous tab', ']', '['],
    ['Read its changes', 'D'],
    ['Merge it', 'M'],
  ],
};

export function Shortcuts({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" description="Single keys work whenever you are not typing." onClose={onClose}>
      <DialogBody>
        {Object.entries(SHORTCUTS).map(([place, shortcuts]) => (
          <Subsection key={place} title={place}>
            <dl className="space-y-1.5">
              {shortcuts.map(([what, ...keys]) => (
                <div key={what} className="flex justify-between">
                  <dt>{what}</dt>
                  <dd className="flex gap-1">
                    {keys.map((key) => (
                      <Kbd key={key}>{key}</Kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </Subsection>
        ))}
      </DialogBody>
    </Dialog>
  );
}
