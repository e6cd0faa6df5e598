import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty } from '../../ui/states.tsx';

export function OnlyOperators(): ReactNode {
  return (
    <div className="card">
      <Empty icon={Lock} title="Only an operator can start a run">
        You are signed in as a viewer. An admin can make you an operator's token.
      </Empty>
    </div>
  );
}
