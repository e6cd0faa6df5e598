// Lines that keep tests from running. Each pattern is for one line, without its indentation.

/** It skips the tests of its own file, or in a runner's setup file those of every file. */
export const SKIP =
  /^(@(pytest\.mark\.(skip|xfail)|unittest\.(skip|expectedFailure)|Disabled|Ignore)|#\[ignore|\[Ignore|pytestmark\b|(t\.Skip|pytest\.skip|self\.skipTest|this\.skip|\$this->markTestSkipped)\w*\()/;

/** Most runners then run only the tests that are so marked. */
export const FOCUS =
  /^((it|test|describe|context|suite|specify|Deno\.test)(\.\w+)*\.only\b|(f(it|describe|context)[( ]|F(It|Describe|Context)\()['"`]|(it|test|describe|context|RSpec\.describe)\b.*, (\{ ?only: true|focus: true|:focus\b))/;

/** It ends the runner, or chooses its tests or their results, from whichever file. */
export const STEERS_RUNNER =
  /^((process|sys)\.exit\(0?\)|os\.(_exit|Exit)\(0\)|pytest\.exit\(|collect_ignore|def (pytest_(ignore_collect|collection|runtest|pyfunc_call|sessionfinish|cmdline_main)\w*|load_tests)\(|config\.filter_run|global(This)?\.(it|test|describe|expect) = |(it|test|describe) = x(it|test|describe)\b)/;

/** In a file that every test loads, a skip need not begin its line. */
export const SKIPS_WITHIN_LINE = /\.(skip|skipTest|xfail)\b/;

export const DECLARES_TEST =
  /^((describe|suite|test|it|Deno\.test)(\.\w+)*[( ]\s*(['"`]|$)|(async )?def test|class \w*Test|func Test(?!Main\()|RSpec\.describe |@Test\b|#\[(\w+::)*test\b|\[(Test|Fact|Theory)|public function test)/;
