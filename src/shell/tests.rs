use super::*;

/// The file that each command runs, with `?` after it where its output is used.
fn files_run(line: &str) -> String {
    let commands = Script::parse(line).commands;
    let files = commands.iter().map(Command::unwrapped).filter_map(|command| match command.target() {
        Target::File(file) | Target::ShellFile(file) => {
            Some(format!("{}{}", file.text, if command.is_output_used { "?" } else { "" }))
        }
        _ => None,
    });
    files.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_file_that_runs_is_found_behind_wrappers_and_options() {
    for line in [
        "bash -euo pipefail check",
        "bash -o pipefail +x --norc check --quick",
        "timeout -k 5 60s nohup sh check",
        "A=1 env -u B C=2 nice -n 5 python3.12 -W error -X dev check",
        "uv run --with idna python -B check",
        "cd . && /usr/bin/node --require setup.js check >/dev/null 2>&1",
        "if true; then . check; fi",
        "sh < check",
        "sh check 2>&1 | tee log | tail -n 3",
    ] {
        assert_eq!(files_run(line), "check", "{line}");
    }
}

#[test]
fn output_is_used_when_it_is_compared_or_captured() {
    for (line, expected) in [
        ("./a | diff - expected", "./a?"),
        ("./a | sort | diff - expected", "./a?"),
        ("./a 2>&1 | grep -q OK", "./a?"),
        ("test \"$(./a)\" = 1 && ./b", "./a? ./b"),
        ("diff <(./a) expected", "./a?"),
        ("./a && ./b > out", "./a ./b?"),
        ("{ ./a; ./b; } >> out", "./a? ./b?"),
        ("./a 2> errors", "./a"),
    ] {
        assert_eq!(files_run(line), expected, "{line}");
    }
}

#[test]
fn only_a_pipeline_that_ends_in_filters_is_made_to_fail_with_its_command() {
    for (line, expected) in [
        ("./a 2>&1 | tee log", "(set -o pipefail; ./a 2>&1 | tee log)"),
        ("./a | cat; ./b | tail -1 && ./c", "(set -o pipefail; ./a | cat); (set -o pipefail; ./b | tail -1) && ./c"),
        ("cd b && ./a 2>&1 | tee log", "cd b && (set -o pipefail; ./a 2>&1 | tee log)"),
        ("./a | stdbuf -oL tee log > all", "(set -o pipefail; ./a | stdbuf -oL tee log) > all"),
        ("./a | awk 1", "(set -o pipefail; ./a | awk 1)"),
        ("./a | grep -v é", "(set -o pipefail; ./a | grep -v é)"),
    ] {
        assert_eq!(Script::without_hidden_failures(line), expected);
    }
    for line in ["! ./a | tee log", "yes | ./a", "grep TODO a | head", "./a | grep -q OK", "test $(./a | wc -l) = 0"] {
        assert_eq!(Script::without_hidden_failures(line), line);
    }
}

#[test]
fn a_line_that_fails_by_what_a_filter_finds_must_pass_as_written_too() {
    for line in ["if ./a | grep -v E501; then exit 1; fi", "./a | grep -v E501 && exit 1 || exit 0", "! (./a | awk 1)"]
    {
        let both = Script::without_hidden_failures(line);
        assert!(both.starts_with(&format!("({line}\n) && (")) && both.contains("pipefail"), "{both}");
    }
}

#[test]
fn it_says_when_it_cannot_tell() {
    assert!(Script::parse("for file in *.sh; do sh \"$file\"; done").is_understood);
    assert!(!Script::parse("sh 'open").is_understood);
    assert_eq!(Script::parse("cat check | sh").commands[1].target(), Target::Unknown);
}
