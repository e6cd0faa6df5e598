import { Braces, Download, FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import { downloadFromServer } from '../../live/download.ts';
import { Button } from '../../ui/button.tsx';
import { Menu, MenuItem, MenuLabel } from '../../ui/menu.tsx';

export function RecordMenu({ runId }: { runId: string }): ReactNode {
  const [path, name] = [`/api/v1/runs/${runId}/record`, `countersign-${runId}`];
  return (
    <Menu trigger={<Button icon={Download} aria-label="Download the record" />}>
      <MenuLabel>Download the record</MenuLabel>
      <MenuItem icon={FileText} onSelect={() => downloadFromServer(`${path}.md`, `${name}.md`)}>
        As Markdown
      </MenuItem>
      <MenuItem icon={Braces} onSelect={() => downloadFromServer(path, `${name}.json`)}>
        As JSON
      </MenuItem>
    </Menu>
  );
}
