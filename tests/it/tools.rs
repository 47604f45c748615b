//! What the model's tools do, and what they tell it.

use serde_json::json;

use crate::kit::*;

/// Makes each call in a step of its own, then fixes the shop. Returns the answers to the calls.
#[track_caller]
fn answers<const N: usize>(world: &World, calls: [Reply; N]) -> [String; N] {
    world.model.script(calls.into_iter().chain([fix()]));
    world.task(&[]).ends("verified");
    std::array::from_fn(|reply| world.model.told(reply))
}

#[test]
fn a_dependency_folder_can_be_listed_searched_and_read_when_it_is_named() {
    let world = World::shop_with(&[(".gitignore", "vendor/\n")]);
    world.put("vendor/lamps/wick.py", "BRIGHTNESS = 7\n");
    let [listed, searched, opened, elsewhere] = answers(
        &world,
        [
            call("list_files", json!({"path": "vendor/lamps"})),
            call("search_code", json!({"query": "BRIGHTNESS", "path": "vendor"})),
            read("vendor/lamps/wick.py"),
            call("search_code", json!({"query": "BRIGHTNESS"})),
        ],
    );
    assert_mentions(&listed, &["vendor/lamps/wick.py"]);
    assert_mentions(&searched, &["BRIGHTNESS = 7"]);
    assert_mentions(&opened, &["BRIGHTNESS = 7"]);
    assert_omits(&elsewhere, &["wick.py"]);
}

fn numbered_lines(count: usize) -> String {
    (1..=count).map(|number| format!("entry {number} of the ledger\n")).collect()
}

#[test]
fn the_first_request_is_small_and_carries_the_task_the_rules_and_the_tools() {
    let world = World::shop_with(&[("AGENTS.md", "Amounts are always in paise.\n")]);
    answers(&world, []);

    assert_mentions(&world.model.briefing(), &[TASK, TEST, "Amounts are always in paise.", "If you changed nothing"]);
    let request = &world.model.steps()[0];
    assert!(request.to_string().len() <= 10_000, "{} bytes", request.to_string().len());
    let tools = request["tools"].as_array().unwrap();
    for name in "list_files search_code read_file edit_file replace_lines write_file run_command run_tests update_plan"
        .split(' ')
    {
        assert!(tools.iter().any(|tool| tool["function"]["name"] == name), "{name} is not offered");
    }
}

#[test]
fn search_gives_matching_lines_with_context_and_not_the_file() {
    let world = World::shop_with(&[("ledger.txt", &numbered_lines(200))]);
    let [literal, pattern, none] = answers(
        &world,
        [
            call("search_code", json!({"query": "entry 100 "})),
            call("search_code", json!({"query": r"def \w+_total\(", "regex": true, "path": "order_service.py"})),
            call("search_code", json!({"query": "entry 1.0"})),
        ],
    );
    assert_mentions(&literal, &["ledger.txt", "entry 100 ", "entry 101 "]);
    assert_omits(&literal, &["entry 150 "]);
    assert_mentions(&pattern, &["def order_total("]);
    assert_omits(&pattern, &["test_diwali_total"]);
    assert_omits(&none, &["ledger.txt"]);
}

#[test]
fn search_shows_the_whole_of_a_short_block_and_only_the_start_of_a_long_one() {
    let body = |count: usize| (1..=count).map(|number| format!("    step({number});\n")).collect::<String>();
    let source = format!("short(\n    a,\n) {{\n{}\n    last();\n}}\nother();\nlong() {{\n{}}}\n", body(8), body(61));
    let search = |query: &str| call("search_code", json!({"query": query, "path": "steps.txt"}));
    let [short, long] = answers(&World::shop_with(&[("steps.txt", &source)]), [search("short("), search("long(")]);
    assert_mentions(&short, &["1:short(\n2-    a,\n", "11-    step(8);\n12-\n13-    last();\n14-}"]);
    assert_omits(&short, &["other"]);
    assert_mentions(&long, &["step(2)"]);
    assert_omits(&long, &["step(3)"]);
}

#[test]
fn lines_between_two_edits_of_one_reply_are_found_unless_they_changed_or_repeat() {
    let ledger = numbered_lines(20) + &"same\n".repeat(10) + "end\n";
    let world = World::shop_with(&[("ledger.txt", &ledger)]);
    let put = |line: usize, content: &str| {
        call("replace_lines", json!({"path": "ledger.txt", "start_line": line, "end_line": line, "content": content}))
    };
    let edits = [put(1, "a\nb\n"), put(31, "c\nd\n"), put(10, "middle\n"), put(10, "again\n"), put(25, "which\n")];
    world.model.script([together(edits), fix()]);
    let run = world.task(&[]).ends("verified");

    let expected = ledger.replace("entry 1 of the ledger", "a\nb").replace("entry 10 of the ledger", "middle");
    assert_eq!(world.committed(&run, "ledger.txt"), expected.replace("end\n", "c\nd\n"));
    assert_eq!(world.model.steps()[1].to_string().matches("Not applied").count(), 2);
}

#[test]
fn search_and_listing_respect_ignore_files_and_search_skips_binaries() {
    let world =
        World::shop_with(&[(".gitignore", "build/\n"), ("logo.bin", "\0\0marigold\0"), ("docs/a.md", "marigold\n")]);
    let [_, found, listed, globbed] = answers(
        &world,
        [
            shell("mkdir build && echo marigold > build/out.txt"),
            call("search_code", json!({"query": "marigold"})),
            call("list_files", json!({})),
            call("list_files", json!({"glob": "*.py"})),
        ],
    );
    assert_mentions(&found, &["docs/a.md"]);
    assert_omits(&found, &["out.txt", "logo.bin"]);
    assert_mentions(&listed, &[CALCULATOR, "docs"]);
    assert_omits(&listed, &["out.txt", ".git/"]);
    assert_mentions(&globbed, &[CALCULATOR]);
    assert_omits(&globbed, &["README.md"]);
}

#[test]
fn an_edit_says_where_it_landed_and_output_names_files_from_the_root() {
    let world = World::shop_with(&[("ledger.txt", &numbered_lines(9))]);
    let [edited, traceback] = answers(&world, [edit("ledger.txt", "entry 4 ", "new\nentry 4 "), shell(TEST)]);
    assert_mentions(&edited, &["line 4", "+1"]);
    assert_mentions(&traceback, &["File \"test_suite.py\""]);
}

#[test]
fn read_file_takes_a_range() {
    let world = World::shop_with(&[("ledger.txt", &numbered_lines(200))]);
    let [part] = answers(&world, [call("read_file", json!({"path": "ledger.txt", "start_line": 20, "end_line": 21}))]);
    assert_mentions(&part, &["entry 20 ", "entry 21 "]);
    assert_omits(&part, &["entry 19 ", "entry 22 "]);
}

#[test]
fn long_output_is_capped_and_says_what_was_cut() {
    let world = World::shop_with(&[("ledger.txt", &numbered_lines(20_000)), ("line.txt", &"दीप".repeat(40_000))]);
    let told = answers(
        &world,
        [shell("cat ledger.txt"), read("ledger.txt"), read("line.txt"), call("search_code", json!({"query": "entry"}))],
    );
    for answer in &told {
        assert!(answer.chars().count() <= 50_000, "{} characters", answer.chars().count());
        assert_matches(answer, r"(?i)\b(cut|more|omitted|not shown)\b");
    }
    assert_mentions(&told[0], &["entry 1 ", "entry 20000 "]);
    assert_mentions(&told[1], &["start_line"]);
}

#[test]
fn mistakes_go_back_to_the_model_with_what_it_needs() {
    let [unknown_tool, missing_argument, wrong_type, no_file, bad_pattern, near_miss, ambiguous] = answers(
        &World::shop(),
        [
            call("view", json!({"path": CALCULATOR})),
            call("write_file", json!({"path": "notes.txt"})),
            call("read_file", json!({"path": CALCULATOR, "start_line": "the top"})),
            read("discounts.py"),
            call("search_code", json!({"query": "total(", "regex": true})),
            edit(CALCULATOR, "DIWALI_DISCOUNT_RATE = 0.06", "DIWALI_DISCOUNT_RATE = 0.10"),
            edit(CALCULATOR, "DIWALI_DISCOUNT_RATE", "RATE"),
        ],
    );
    assert_mentions(&unknown_tool, &["view", "read_file"]);
    assert_mentions(&missing_argument, &["content"]);
    assert_mentions(&wrong_type, &["start_line"]);
    assert_mentions(&no_file, &["discounts.py"]);
    assert_mentions(&bad_pattern, &["unclosed group"]);
    assert_mentions(&near_miss, &["DIWALI_DISCOUNT_RATE = 0.05"]);
    assert_matches(&ambiguous, r"(?s)\b3\b.*\b6\b");
}

#[test]
fn each_way_of_writing_reaches_the_commit() {
    let world = World::shop_with(&[("stock.txt", "lamp\nlamp\n")]);
    world.model.script([
        read(CALCULATOR),
        call(
            "replace_lines",
            json!({"path": CALCULATOR, "start_line": 3, "end_line": 3, "content": "DIWALI_DISCOUNT_RATE = 0.10\n"}),
        ),
        call(
            "edit_file",
            json!({"path": "stock.txt", "old_string": "lamp", "new_string": "diya", "replace_all": true}),
        ),
        write("docs/new/offers.md", "# Offers\n"),
        shell("rm README.md"),
    ]);
    let run = world.task(&[]).ends("verified");

    assert_eq!(world.changed(&run), ["README.md", CALCULATOR, "docs/new/offers.md", "stock.txt"]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_eq!(world.committed(&run, "stock.txt"), "diya\ndiya\n");
}

#[test]
fn a_command_reports_its_output_its_exit_code_and_a_timeout() {
    let [failed, slow] = answers(
        &World::shop(),
        [
            shell("echo $((6 * 7)); echo $((8 * 9)) >&2; cat; exit 19"),
            call("run_command", json!({"command": "sleep 600", "timeout": 1})),
        ],
    );
    assert_mentions(&failed, &["42", "72", "19"]);
    assert_matches(&slow, "(?i)time(d )?out|time limit");
}

#[test]
fn run_tests_shows_the_failure_of_the_users_command() {
    let [tested] = answers(&World::shop(), [call("run_tests", json!({}))]);
    assert_mentions(&tested, &["test_diwali_total", "95000 != 90000"]);
}

#[test]
fn a_filter_that_the_runner_cannot_take_is_said_to_be_passed_over() {
    let world = World::shop();
    world.model.script([fix(), call("run_tests", json!({"filter": "rate"}))]);
    world.agent(&["task", TASK, "--test", "grep -q 0.10 discount_calculator.py", "--yes", "--json"]).ends("verified");
    assert_mentions(&world.model.told(1), &["takes no filter"]);
}

#[test]
fn a_search_shows_each_match_in_a_long_line_and_finds_what_only_looks_the_same() {
    let filler = "ü:1,".repeat(400);
    let long = format!("{filler}limit:17,{filler}limit:19,{filler}\n");
    let world = World::shop_with(&[("bundle.txt", &long), ("labels.txt", "Cafe\u{301}: 5\u{a0}% (net)\n")]);
    let search = |query: &str| call("search_code", json!({"query": query}));
    let [far, alike] = answers(&world, [search("limit:"), search("café: 5 % (net)")]);
    assert_matches(&far, "1:….*limit:17.* … .*limit:19.*…");
    assert!(far.len() < 600, "{far}");
    assert_mentions(&alike, &["labels.txt"]);
}

#[test]
fn brackets_that_are_part_of_a_name_mean_themselves_in_a_glob() {
    let pages = ["app/[region]/a.txt", "app/[[...slug]]/b.txt", "app/r/c.txt", "{{name}}/d.txt", "app/[id].txt"];
    let world = World::shop_with(&pages.map(|path| (path, "page\n")));
    let globs = ["app/[region]/[a-c].txt", "[[...slug]]/*", "app/[q-s]/*", "{{name}}/*.{txt,md}", "app/[id].*"];
    let found = answers(&world, globs.map(|glob| call("list_files", json!({"glob": glob}))));
    assert_eq!(found.each_ref().map(|text| text.trim()), pages);
}
