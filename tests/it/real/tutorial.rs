//! Types the commands of `docs/tutorial.md` at a terminal, and looks for the output that it shows.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use regex::Regex;
use serde_json::json;

use super::gitea::{SHOP, only_pull};
use super::gitea_server::Gitea;
use crate::kit::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn blocks(text: &str, language: &str) -> String {
    let block = Regex::new(&format!("(?s)```{language}\n(.*?)```")).unwrap();
    block.captures_iter(text).map(|found| found[1].to_owned()).collect()
}

#[track_caller]
fn assert_shows(run: &Run, text: &str) {
    assert_mentions(&run.stdout, &Vec::from_iter(blocks(text, "text").lines()));
}

#[test]
#[ignore = "needs gitea"]
fn it_leads_to_a_merged_pull_request() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/tutorial.md")).unwrap();
    let (until_the_merge, after_it) = page.split_once("Merge the pull request on GitHub").unwrap();
    let gitea = Gitea::start();
    gitea.post("/user/repos", json!({"name": "shop", "default_branch": "main"}));

    let mut world = World::empty();
    world.unset_env("GITHUB_TOKEN");
    world.set_env("GITHUB_API_URL", gitea.api_url());
    world.set_env("ANTHROPIC_BASE_URL", world.model.url());
    let logs_in = format!("[credential]\nhelper = \"!echo username=acme; echo password={}; :\"\n", gitea.token);
    world.put_outside("home/.config/git/config", logs_in);
    for name in ["README.md", CALCULATOR, "order_service.py", "test_suite.py"] {
        world.put_outside(&format!("home/agent/tests/dummy_project/{name}"), shop_file(name));
    }
    symlink(env!("CARGO_BIN_EXE_agent"), world.path("built")).unwrap();
    fs::create_dir(world.path("bin")).unwrap();
    world.put_first_on_path(&world.path("bin"));

    // A release build takes many minutes, so the program under test stands in for what it would install.
    let commands = blocks(until_the_merge, "sh")
        .replace("cargo install --locked --path .", "mv ~/../built ~/../bin/agent")
        .replace("YOUR_TOKEN", &gitea.token)
        .replace("YOUR_REPOSITORY_URL", &format!("{}/acme/shop.git", gitea.origin));
    let empty_cart = "import order_service as shop; self.assertEqual(shop.order_total([], 'DIWALI'), 0)";
    let more = write("test_empty.py", &test_module(&[("empty_cart", empty_cart)]));
    let to_the_doctor = call("ready", json!({"word": "yes"}));
    world.model.script([
        to_the_doctor,
        fix(),
        say("Raise the Diwali discount to 10%"),
        more,
        say("Test an empty cart"),
    ]);
    let mut terminal = world.start_program_at_terminal("sh", &["-ec", &format!("cd ~/agent\n{commands}")]);
    terminal.wait_for("= 0.10").wait_for(PROMPT).send("y\n").wait_for("+class").wait_for(PROMPT).send("y\n");
    assert_shows(&terminal.finish().exits(0), until_the_merge);

    gitea.merge(&format!("{SHOP}/pulls/{}", only_pull(&gitea)["number"]));
    let commands = format!("cd ~/shop\n{}", blocks(after_it, "sh"));
    assert_shows(&world.start_program_at_terminal("sh", &["-ec", &commands]).finish().exits(0), after_it);
}
