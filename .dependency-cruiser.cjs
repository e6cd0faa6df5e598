const SERVER = '^apps/server/src';
const WEB = '^apps/web/src';
const WEB_LAYERS = ['ui', 'live', 'domain', 'features'];
const COMPOSING_FEATURES = `${WEB}/features/(agents|run|runs|shell)/`;
const ZOD = '(^|/)node_modules/zod/';
const IMMER = '(^|/)node_modules/immer/';

const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

module.exports = {
  forbidden: [
    forbid('no-cycles', 'Modules depend in one direction.', {}, { circular: true }),
    forbid(
      'no-utils',
      'A file is named for its job.',
      {},
      { path: '^(apps|packages)/.*/(utils?|helpers?|misc)(/|\\.)' },
    ),
    forbid(
      'shared-stands-alone',
      'Shared code imports only zod.',
      { path: '^packages/shared/src' },
      { pathNot: ['^packages/shared/src', ZOD] },
    ),
    forbid(
      'core-is-pure',
      'The core imports only shared code, zod and immer.',
      { path: `${SERVER}/core` },
      { pathNot: [`${SERVER}/core`, '^packages/shared/src', ZOD, IMMER] },
    ),
    forbid(
      'web-knows-only-the-router',
      "Of the server, the dashboard imports only the router's type.",
      { path: WEB },
      { path: SERVER, pathNot: `${SERVER}/api/router\\.ts$` },
    ),
    forbid(
      'web-imports-no-server-code',
      'The router is a type to the dashboard.',
      { path: WEB },
      { path: SERVER, dependencyTypesNot: ['type-only'] },
    ),
    ...WEB_LAYERS.map((layer, index) =>
      forbid(
        `web-${layer}-imports-no-higher-layer`,
        `The dashboard's layers are, from the bottom: ${WEB_LAYERS.join(', ')}.`,
        { path: `${WEB}/${layer}/` },
        { path: `${WEB}/`, pathNot: `${WEB}/(${WEB_LAYERS.slice(0, index + 1).join('|')})/` },
      ),
    ),
    // Together, these two rules leave no way to a cycle between feature folders.
    forbid(
      'web-features-stand-alone',
      'Only a feature that puts others on its page imports them. What features share goes in domain/.',
      { path: `${WEB}/features/([^/]+)/`, pathNot: COMPOSING_FEATURES },
      { path: `${WEB}/features/`, pathNot: `${WEB}/features/$1/` },
    ),
    forbid(
      'web-composing-features-are-not-imported',
      'No feature imports one that puts others on its page.',
      { path: `${WEB}/features/([^/]+)/` },
      { path: COMPOSING_FEATURES, pathNot: `${WEB}/features/$1/` },
    ),
    forbid(
      'adapters-decide-nothing',
      'Adapters never import flows or policy.',
      { path: `${SERVER}/(engines|execution|workspace|forge|notify)` },
      { path: `${SERVER}/core/(flows|policy|duties|commands|decision|scheduling)/` },
    ),
  ],
  options: {
    exclude: '\\.test\\.tsx?$',
    doNotFollow: 'node_modules',
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'default'] },
  },
};
