// The files that decide how later work is judged. A change to one is pointed out to reviewers, and flagged.
import { named } from './path-kinds.ts';

const CI_FILE =
  /^\.(github\/(workflows|actions)|gitlab\/ci|(forgejo|gitea)\/workflows|ci|circleci|buildkite|woodpecker|husky|githooks)\/|^(\.(gitlab-ci|travis|drone|woodpecker|cirrus|pre-commit-config)|(azure|bitbucket)-pipelines|\.?appveyor|cloudbuild|\.?lefthook)\.ya?ml$/;
const TOOL_SETTINGS = named(
  String.raw`Jenkinsfile countersign\.yaml \.gitattributes [tj]sconfig[\w.-]*\.json \.flowconfig`,
  String.raw`(eslint|prettier|stylelint|commitlint|lint-staged|xo|knip)\.config\.\w+ (biome|\.?knip|tslint)\.jsonc?`,
  String.raw`\.(eslint|prettier|stylelint|commitlint|lintstaged|oxlint|jshint|shellcheck)(rc(\.\w+)?|ignore)`,
  String.raw`\.?(ruff|rustfmt|clippy)\.toml \.?mypy\.ini \.flake8 \.?pylintrc pyrightconfig\.json \.golangci\.\w+ staticcheck\.conf`,
  String.raw`\.(rubocop(_todo)?|standard|swiftlint)\.yml (phpstan\.neon|psalm\.xml|\.?phpcs\.xml)(\.dist)? (checkstyle|detekt)\.(xml|yml)`,
  String.raw`\.clang-tidy \.credo\.exs analysis_options\.yaml`,
);

/** Those of Codex, Claude Code, Gemini CLI and pi. */
const RULE_FILE =
  /(?:^|\/)(?:(?:AGENTS|AGENTS\.override|CLAUDE|CLAUDE\.local|GEMINI)\.(?:md|MD)|\.claude\/rules\/.+\.md)$/s;
/** These can name commands that an agent's CLI runs on the machine of whoever opens the repository. */
const AGENT_SETTINGS = named(
  String.raw`\.(claude|gemini|pi)/settings(\.local)?\.json \.claude/hooks/.+ \.codex/config\.toml \.mcp\.json opencode\.jsonc?`,
);

export const isRuleFile = (path: string): boolean => RULE_FILE.test(path);

/** All of the file is about CI, hooks, a linter or a compiler's checks, unlike a manifest. */
export const definesChecks = (path: string): boolean => CI_FILE.test(path) || TOOL_SETTINGS.test(path);

export const instructsAgents = (path: string): boolean => isRuleFile(path) || AGENT_SETTINGS.test(path);
