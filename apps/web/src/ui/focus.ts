const OVERLAY = '[role=dialog], [role=menu]';
const CONTROL = 'a[href], button, input, select, textarea, summary, [tabindex]';
const REGION = 'article, form, section, main, [tabindex]';

/** The control that was used last outside any dialog or menu, and the regions around it, innermost first. */
let last: { control: HTMLElement; regions: HTMLElement[] } | null = null;

function remember(event: Event): void {
  if (document.querySelector(OVERLAY)) return;
  const path = event.composedPath().filter((node) => node instanceof HTMLElement);
  const control = path.find((element) => element.matches(CONTROL));
  last = control ? { control, regions: path.filter((element) => element.matches(REGION)) } : null;
}

const isUsable = (element: Element): boolean => element.isConnected && !element.matches(':disabled');

/** A row is entered at its link and a form at its text, so that the next key does what it did before. */
function entryOf(region: HTMLElement): HTMLElement {
  const entry =
    region.matches('article, form') && region.querySelector<HTMLElement>('a[href], textarea, input:not([type])');
  if (entry) return entry;
  if (!region.hasAttribute('tabindex')) {
    region.tabIndex = -1;
    region.dataset.holdsFocus = '';
  }
  return region;
}

/** If nothing has the focus, gives it to the control that had it, or to the nearest region that is still there. */
export function returnFocus(): void {
  const { activeElement, body } = document;
  if (!last || document.querySelector(OVERLAY)) return;
  if (activeElement && activeElement !== body && isUsable(activeElement)) return;
  const region = last.regions.find(isUsable);
  (isUsable(last.control) ? last.control : region && entryOf(region))?.focus({ preventScroll: true });
}

/** An action often removes or disables the control that began it, and the keyboard would be back at the page's top. */
export function keepFocusOnPage(): void {
  // A press counts too, since a menu's button and, in Safari, any button take no focus from it.
  for (const type of ['focusin', 'pointerdown']) addEventListener(type, remember, { capture: true });
  new MutationObserver(() => last && !isUsable(last.control) && returnFocus()).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ['disabled'],
  });
}
