const SERVER = '^apps/server/src';
const ZOD = '(^|/)node_modules/zod/';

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
      'The core imports only shared code and zod.',
      { path: `${SERVER}/core` },
      { pathNot: [`${SERVER}/core`, '^packages/shared/src', ZOD] },
    ),
    forbid(
      'web-knows-only-the-router',
      "Of the server, the dashboard imports only the router's type.",
      { path: '^apps/web/src' },
      { path: SERVER, pathNot: `${SERVER}/api/router\\.ts$` },
    ),
    forbid(
      'web-imports-no-server-code',
      'The router is a type to the dashboard.',
      { path: '^apps/web/src' },
      { path: SERVER, dependencyTypesNot: ['type-only'] },
    ),
    forbid(
      'ui-knows-no-domain',
      'Components in ui/ know nothing of runs.',
      { path: '^apps/web/src/ui' },
      { path: '^apps/web/src/(features|live)' },
    ),
    forbid(
      'adapters-decide-nothing',
      'Adapters never import flows or policy.',
      { path: `${SERVER}/(engines|execution|workspace|forge|notify)` },
      { path: `${SERVER}/core/(flows|policy|duties|commands|engine)/` },
    ),
  ],
  options: {
    exclude: '\\.test\\.tsx?$',
    doNotFollow: 'node_modules',
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'default'] },
  },
};
