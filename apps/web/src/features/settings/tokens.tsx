import type { AccessRole } from '@countersign/shared';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useBlocker } from '@tanstack/react-router';
import { KeyRound, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { queryClient, trpc } from '../../live/client.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { RadioCards } from '../../ui/choices.tsx';
import { Ago } from '../../ui/clock.tsx';
import { CopyBox } from '../../ui/copy.tsx';
import { Dialog, DialogBody, DialogFooter } from '../../ui/dialog.tsx';
import { discardDraft, useDraft } from '../../ui/drafts.ts';
import { Field, Input, linesOf, Textarea } from '../../ui/fields.tsx';
import { Form, FormNotice } from '../../ui/form.tsx';
import { Panel, Subsection } from '../../ui/layout.tsx';
import { Loaded, Notice } from '../../ui/states.tsx';

const ROLES = [
  { value: 'viewer', label: 'Viewer', hint: 'Reads everything but secrets.' },
  { value: 'operator', label: 'Operator', hint: 'Also acts on runs.' },
  { value: 'admin', label: 'Admin', hint: 'Also manages tokens.' },
  { value: 'mcp', label: 'MCP client', hint: 'For an agent: only submits, follows and stops runs.' },
  { value: 'worker', label: 'Worker', hint: 'Only joins the fleet.' },
] as const;

const DRAFT = 'new-token';

const refreshTokens = (): Promise<void> => queryClient.invalidateQueries(trpc.tokens.list.pathFilter());

export function Tokens(): ReactNode {
  const query = useQuery(trpc.tokens.list.queryOptions());
  const [creating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<string | null>(null);
  return (
    <Panel
      title="Tokens"
      aside={
        <Button small icon={Plus} onClick={() => setCreating(true)}>
          New token
        </Button>
      }
    >
      <Loaded query={query}>
        {({ tokens }) => (
          <ul className="divide-y">
            {tokens.length === 0 && (
              <li className="px-4 py-3 text-soft">
                Only the server's own admin token exists. Give each person and script one, and the audit log names them.
              </li>
            )}
            {tokens.map(({ name, role, repos, createdBy, createdAt }) => (
              <li key={name} className="flex items-center gap-2 px-4 py-2">
                <KeyRound className="text-soft" />
                <span className="truncate font-medium">{name}</span>
                <Badge>{ROLES.find(({ value }) => value === role)?.label}</Badge>
                {repos.length > 0 && (
                  <code className="truncate text-soft text-xs" title={repos.join('\n')}>
                    {repos.join(', ')}
                  </code>
                )}
                <span className="shrink-0 text-soft text-xs max-sm:hidden">
                  created by {createdBy} <Ago at={createdAt} />
                </span>
                <Button small aria-label={`Revoke ${name}`} onClick={() => setRevoking(name)} className="ml-auto">
                  Revoke
                </Button>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      {creating && <CreateToken onClose={() => setCreating(false)} />}
      {revoking && <RevokeToken name={revoking} onClose={() => setRevoking(null)} />}
    </Panel>
  );
}

function CreateToken({ onClose }: { onClose(): void }): ReactNode {
  const [name, setName] = useDraft(`${DRAFT}/name`, '');
  const [role, setRole] = useDraft<AccessRole>(`${DRAFT}/role`, 'operator');
  const [repos, setRepos] = useDraft(`${DRAFT}/repos`, '');
  const create = useMutation(
    trpc.tokens.create.mutationOptions({
      onSuccess() {
        discardDraft(DRAFT);
        void refreshTokens();
      },
      gcTime: 0,
    }),
  );
  // The secret is saved nowhere, so leaving the page would lose it.
  const holdsSecret = create.isPending || create.isSuccess;
  useBlocker({
    disabled: !holdsSecret,
    shouldBlockFn: () => !confirm('The new token is not shown again. Leave this page?'),
  });
  function cancel(): void {
    discardDraft(DRAFT);
    onClose();
  }
  function submit(): void {
    create.mutate({ name: name.trim(), role, repos: role === 'mcp' ? linesOf(repos) : undefined });
  }
  if (create.data) return <NewToken {...create.data} onClose={onClose} />;
  return (
    <Dialog title="New token" description="For one person or script." pinned={holdsSecret} onClose={onClose}>
      <Form failure={create.error} onSubmit={submit}>
        <DialogBody>
          <Field name="name" label="Name" hint="Actions are recorded under this name.">
            {(control) => <Input {...control} required value={name} onText={setName} />}
          </Field>
          <RadioCards label="Role" value={role} options={ROLES} onPick={setRole} className="sm:grid-cols-2" />
          {role === 'mcp' && (
            <Field
              name="repos"
              label="Repositories"
              hint="The checkouts that it may submit to: one full path on each line."
            >
              {(control) => <Textarea {...control} required rows={2} value={repos} onText={setRepos} />}
            </Field>
          )}
          <FormNotice />
        </DialogBody>
        <DialogFooter>
          <Button onClick={cancel}>Cancel</Button>
          <Button type="submit" variant="primary" busy={create.isPending}>
            Create token
          </Button>
        </DialogFooter>
      </Form>
    </Dialog>
  );
}

function NewToken({
  name,
  role,
  token,
  onClose,
}: {
  name: string;
  role: AccessRole;
  token: string;
  onClose(): void;
}): ReactNode {
  const maySignIn = role !== 'mcp' && role !== 'worker';
  return (
    <Dialog title={`Token for ${name}`} description="Copy it now. It is not shown again." pinned onClose={onClose}>
      <DialogBody>
        {Object.entries({
          Token: token,
          ...(maySignIn && { 'Sign-in link': `${location.origin}/#token=${token}` }),
        }).map(([title, secret]) => (
          <Subsection key={title} title={title}>
            <CopyBox label={`Copy the ${title.toLowerCase()}`} text={secret} />
          </Subsection>
        ))}
      </DialogBody>
      <DialogFooter>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </DialogFooter>
    </Dialog>
  );
}

function RevokeToken({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const revoke = useMutation(trpc.tokens.revoke.mutationOptions({ onSuccess: () => refreshTokens().then(onClose) }));
  return (
    <Dialog title="Revoke token" description={name} onClose={onClose}>
      <DialogBody>
        <p>Whoever uses it is signed out at once. What they did stays in the audit log.</p>
        {revoke.error && (
          <Notice tone="bad" alert>
            {revoke.error.message}
          </Notice>
        )}
      </DialogBody>
      <DialogFooter>
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="danger" busy={revoke.isPending} onClick={() => revoke.mutate({ name })}>
          Revoke token
        </Button>
      </DialogFooter>
    </Dialog>
  );
}
