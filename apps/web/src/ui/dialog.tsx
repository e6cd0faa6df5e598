import clsx from 'clsx';
import { X } from 'lucide-react';
import { Dialog as Radix } from 'radix-ui';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { returnFocus } from './focus.ts';

interface ModalProps {
  onClose(): void;
  /** It shows what cannot be had again, so only its buttons close it. */
  pinned?: boolean;
  className?: string;
  children: ReactNode;
}

/** By default the first button would take the focus, and Enter would press it in place of confirming. */
function focusFirstField(event: Event): void {
  event.preventDefault();
  if (event.target instanceof HTMLElement)
    (event.target.querySelector<HTMLElement>('input, select, textarea') ?? event.target).focus();
}

/** An empty dialog, open for as long as it is mounted. It must hold a Radix title. */
export function Modal({ onClose, pinned, className, children }: ModalProps): ReactNode {
  const refuseIfPinned = (event: Event): void => {
    if (pinned) event.preventDefault();
  };
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 flex items-start justify-center overflow-y-auto bg-scrim p-3 sm:pt-[6vh]">
          <Radix.Content
            className={clsx('floating relative w-full min-w-0 outline-none', className)}
            onOpenAutoFocus={focusFirstField}
            onCloseAutoFocus={returnFocus}
            onInteractOutside={refuseIfPinned}
            onEscapeKeyDown={refuseIfPinned}
          >
            {children}
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

export function Dialog({
  title,
  description,
  onClose,
  pinned,
  children,
}: ModalProps & { title: string; description: ReactNode }): ReactNode {
  return (
    <Modal onClose={onClose} pinned={pinned} className="max-w-xl">
      <div className="px-5 pt-4 pr-12">
        <Radix.Title className="font-semibold text-[1rem] leading-6">{title}</Radix.Title>
        <Radix.Description className="mt-0.5 line-clamp-2 text-soft">{description}</Radix.Description>
      </div>
      {children}
      <Button
        variant="ghost"
        small
        icon={X}
        aria-label="Close"
        onClick={onClose}
        className="absolute top-3.5 right-3.5"
      />
    </Modal>
  );
}

export function DialogBody({ children }: { children: ReactNode }): ReactNode {
  return <div className="space-y-4 px-5 py-4">{children}</div>;
}

export function DialogFooter({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex flex-wrap justify-end gap-2 rounded-b-lg border-t bg-page px-5 py-3">{children}</div>;
}
