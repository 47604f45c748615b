//! What a read left out is never lost when the rest is written back.

use serde_json::json;

use crate::kit::*;

fn prices(lines: usize) -> String {
    (0..lines).map(|number| format!("PRICE_{number} = {number}\n")).collect()
}

/// Gives the file as it is committed.
fn after(world: &World, path: &str, steps: impl IntoIterator<Item = Reply>) -> String {
    world.model.script(steps.into_iter().chain([fix()]));
    world.committed(&world.task(&[]).ends("verified"), path)
}

#[test]
fn a_page_is_refused_with_or_without_a_read_on_record() {
    let world = World::shop_with(&[("prices.txt", &prices(3000))]);
    let page = || write("prices.txt", &prices(500).replace("= 0\n", "= 1\n"));
    let marked = shell("echo '[cut: the file has 3000 lines; go on with start_line=501]' > prices.txt");
    assert_eq!(after(&world, "prices.txt", [page(), read("prices.txt"), page(), marked]), prices(3000));
    assert_mentions(&world.model.told(0), &["3000 lines", "not been shown"]);
    assert_mentions(&world.model.told(2), &["3000 lines", "not been shown"]);
    assert_mentions(&world.model.told(3), &["text that was cut", "undone"]);
}

#[test]
fn a_file_may_shrink_once_all_its_ranges_were_read_also_across_a_resume() {
    let world = World::shop_with(&[("prices.txt", &prices(6))]);
    let range = |start, end| call("read_file", json!({"path": "./prices.txt", "start_line": start, "end_line": end}));
    let shrink = || write("prices.txt", &prices(2));
    world.model.script([range(1, 3), shrink(), range(4, 6), shrink(), fix()]);
    world.task(&["--max-steps", "1"]).ends("failed");
    let run = world.resume(&["--max-steps", "9"]).ends("verified");
    assert_mentions(&world.model.told(1), &["not been shown"]);
    assert_eq!(world.committed(&run, "prices.txt"), prices(2));
}

#[test]
fn a_long_line_keeps_its_end() {
    let logo = "0123456789".repeat(900);
    let before = format!("title: Shop\nlogo: {logo}\nfooter: Thanks\n");
    let world = World::shop_with(&[("site.txt", &before)]);
    let shown = &format!("logo: {logo}")[..2000];
    let steps = [
        write("site.txt", &format!("title: Bazaar\n{shown}[… 7006 bytes cut]\nfooter: Thanks\n")),
        call(
            "replace_lines",
            json!({"path": "site.txt", "start_line": 1, "end_line": 2, "content": format!("title: Bazaar\n{shown}")}),
        ),
        edit("site.txt", "Shop", "Bazaar"),
    ];
    assert_eq!(after(&world, "site.txt", steps), before.replace("Shop", "Bazaar"));
    assert_mentions(&world.model.told(1), &["line 2", "end would be lost"]);
}

#[test]
fn a_part_is_not_written_back_by_a_range_a_command_or_after_the_file_grew() {
    let world = World::shop_with(&[("prices.txt", &prices(400))]);
    let part = prices(100).replace("= 0\n", "= 1\n");
    let steps = [
        shell("head -100 prices.txt"),
        write("prices.txt", &part),
        call("replace_lines", json!({"path": "prices.txt", "start_line": 1, "end_line": 400, "content": part})),
        shell(&format!("cat > prices.txt <<END\n{part}END")),
        read("prices.txt"),
        shell("seq 5000 >> prices.txt"),
        read("prices.txt"),
        write("prices.txt", &part),
    ];
    assert_eq!(after(&world, "prices.txt", steps).lines().count(), 5400);
    [1, 2, 3, 7].into_iter().for_each(|step| assert_mentions(&world.model.told(step), &["not been shown"]));
}

#[test]
fn a_file_that_was_seen_whole_in_any_way_may_be_rewritten() {
    let world = World::shop_with(&[("a.txt", &prices(30)), ("b.txt", &prices(30).replace("PRICE", "COST"))]);
    world.model.script([
        call("read_file", json!({"path": "a.txt", "end_line": 200})),
        shell("sed -i s/_1/_one/ a.txt"),
        write("a.txt", "None.\n"),
        call("read_file", json!({"path": "b.txt", "end_line": 5})),
        shell("cat b.txt"),
        write("b.txt", "None.\n"),
        fix(),
    ]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(["a.txt", "b.txt"].map(|name| world.committed(&run, name)), ["None.\n", "None.\n"]);
}
