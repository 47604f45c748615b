//! What a run's output means for someone who has to act on it.

use std::collections::HashMap;

use super::pattern;

const LINE_BYTES: usize = 400;
/// How often a failure may come again, in other numbers and names, before the rest are only counted.
const ALIKE: usize = 2;

/// The first failures and the summary, within `limit` bytes.
pub(crate) fn digest(output: &str, limit: usize) -> String {
    let noise = pattern!(concat!(
        r"\.\.\. ok$|::.* PASSED\b|^\[gw\d+\].* PASSED |^\s*(✔|✓|√|PASS |ok \d+ |--- PASS: |=== (RUN|PAUSE|CONT|NAME) |# Subtest: )",
        r"|^\s+(Compiling|Downloading|Downloaded|Checking|Fresh|Updating|Locking|Adding|Blocking|Finished) ",
        r"|^(\[INFO\] )?Download(ing|ed) from |^(platform \w+ --|cachedir:|rootdir:|plugins:) |^\?   \t",
    ));
    let starts_a_failure = pattern!(
        r"^(={70}$|_{3,} .* _{3,}$|---- .* ----$|\s*--- FAIL: |\s*● |\s*✖ | FAIL  |\s*not ok |error(\[\w+\])?: |FAILED |ERROR )|\.\.\. (FAIL|FAILED|ERROR)$|::.* (FAILED|ERROR)\b"
    );
    let starts_a_summary = pattern!(
        r"^(Ran \d+ test|=+ .* =+$|failures:$|test result: |FAIL(\t|$)|Test Suites: | Test Files |[#ℹ] tests )"
    );
    let mut blocks: Vec<(bool, String)> = Vec::new();
    for line in output.lines().filter(|line| !noise.is_match(line)) {
        let failure = starts_a_failure.is_match(line);
        if failure || blocks.is_empty() || starts_a_summary.is_match(line) {
            blocks.push((failure, String::new()));
        }
        if let Some((_, block)) =
            blocks.last_mut().filter(|(_, block)| !line.trim().is_empty() || !block.ends_with("\n\n"))
        {
            let kept = line.floor_char_boundary(LINE_BYTES);
            block.extend([&line[..kept], if kept < line.len() { " [line cut]\n" } else { "\n" }]);
        }
    }
    let (mut text, mut seen, mut left_out) = (String::new(), HashMap::new(), 0);
    let mark = |left_out: &mut usize| match std::mem::take(left_out) {
        0 => String::new(),
        count => format!("[{count} more like the failures above]\n"),
    };
    for (failure, block) in blocks {
        let shape = pattern!(r"(?i)\w*test\w*|0x[0-9a-f]+|\d+|[ _]{2,}").replace_all(&block, "").into_owned();
        let times = seen.entry(shape).and_modify(|times| *times += 1).or_insert(1);
        if failure && *times > ALIKE {
            left_out += 1;
        } else {
            text.extend([mark(&mut left_out), block]);
        }
    }
    text += &mark(&mut left_out);
    fit(text.trim(), limit)
}

fn fit(text: &str, limit: usize) -> String {
    const MARK: &str = "\n[output cut here]\n";
    if text.len() <= limit {
        return text.into();
    }
    let Some(room) = limit.checked_sub(MARK.len()) else { return text[..text.floor_char_boundary(limit)].into() };
    let head = &text[..text.floor_char_boundary(room - room / 4)];
    let tail = &text[text.ceil_char_boundary(text.len() - room / 4)..];
    let (head, tail) = (
        head.rsplit_once('\n').map_or(head, |(lines, _)| lines),
        tail.split_once('\n').map_or(tail, |(_, lines)| lines),
    );
    format!("{head}{MARK}{tail}")
}

/// Whether the runner itself is missing, as opposed to the tests or the code being wrong.
pub(crate) fn cannot_start(command: &str, exit_code: Option<i32>, output: &str) -> bool {
    // The interpreter says this without a traceback, and without quotes, only of the module after `-m`.
    let module = pattern!(r"(?m)^\S*(?:python|pypy)[\d.]*: No module named (\w+)$").captures(output);
    let missing = pattern!(concat!(
        r"(?m)^(npm (error|ERR!) (Missing script|could not determine executable)|error: no such (sub)?command",
        r#"|error: Failed to spawn: |Command not found: |error Command ".*" not found|\s*ERR_PNPM_NO_SCRIPT"#,
        r"|\[ERROR\] (Could not create local repository|.*(could not be resolved|Could not resolve dependencies))",
        r"|> Could not resolve all (files|dependencies) ",
        r"|make: \*\*\* No rule to make target '[^']*'\.  Stop|make: \*\*\* .* Error 12[67]$)",
    ));
    let tests_ran =
        pattern!(r"(?m)^(Ran \d+ test|=+ test session starts|running \d+ test|=== RUN |[#ℹ] tests \d|.*Tests run: )")
            .is_match(output);
    let ours = |name: &str| command.contains(name) || matches!(name, "pytest" | "coverage");
    match exit_code {
        None | Some(0) => false,
        _ if tests_ran => false,
        Some(code) => {
            matches!(code, 126 | 127) || module.is_some_and(|found| ours(&found[1])) || missing.is_match(output)
        }
    }
}
