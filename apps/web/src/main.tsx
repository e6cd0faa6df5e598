import './styles.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { RouterProvider } from '@tanstack/react-router';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { followSignInLink } from './features/sign-in/link.ts';
import { RequireSignIn } from './features/sign-in/require-sign-in.tsx';
import { queryClient } from './live/client.ts';
import { followOtherTabs } from './live/session.ts';
import { createAppRouter } from './router.tsx';
import { keepFocusOnPage } from './ui/focus.ts';

// Before the router reads the address, so that the token never enters its state.
await followSignInLink();
addEventListener('hashchange', followSignInLink);
followOtherTabs();
keepFocusOnPage();

createRoot(document.getElementById('root') ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <RequireSignIn>
        <RouterProvider router={createAppRouter()} />
      </RequireSignIn>
    </QueryClientProvider>
  </StrictMode>,
);
