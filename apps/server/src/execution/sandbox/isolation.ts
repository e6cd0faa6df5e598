/** `--die-with-parent` ties the sandbox to the runner, so it outlives the server but is never left unsupervised. */
export const ISOLATION = [
  ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
  ...['--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL', '--die-with-parent'],
];
