//! Every workflow that is shipped or generated, and the action, before the linters.

use std::fs;
use std::path::Path;

use super::program;
use crate::kit::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The paths of the files in a folder of this project.
fn shipped(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder)).unwrap();
    entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())).collect()
}

/// The action without the program's source.
pub(super) fn copy_the_action(to: &Path) {
    fs::create_dir_all(to.join("action")).unwrap();
    for path in shipped("action").into_iter().chain(["action.yml".into(), "Cargo.toml".into()]) {
        fs::copy(Path::new(ROOT).join(&path), to.join(&path)).unwrap();
    }
}

/// A repository with the action, the shipped workflows, the manual's and each form of the generated one.
fn all_workflows() -> World {
    let world = World::shop();
    let generate = |name: &str, model: &str| {
        world.agent(&["init", "--github", "--force", "--action", "acme/agent@v1", "--model", model]).exits(0);
        let folder = world.repo.path.join(".github/workflows");
        fs::rename(folder.join("agent.yml"), folder.join(format!("generated-{name}.yml"))).unwrap();
    };
    generate("without-ci", "anthropic");
    for path in shipped(".github/workflows").into_iter().chain([".github/zizmor.yml".into()]) {
        world.put(&path, fs::read(Path::new(ROOT).join(&path)).unwrap());
    }
    generate("compat", "compat:a/b");
    generate("ollama", "ollama:a:7b");
    let manual = fs::read_to_string(Path::new(ROOT).join("docs/github-action.md")).unwrap();
    let single_job = manual.split_once("```yaml\nname:").unwrap().1.split_once("```").unwrap().0;
    world
        .put(".github/workflows/manual.yml", format!("name:{}", single_job.replace("OWNER/REPO@REF", "acme/agent@v1")));
    copy_the_action(&world.repo.path);
    world
}

#[test]
#[ignore = "needs actionlint and shellcheck"]
fn actionlint_and_shellcheck_find_nothing() {
    let world = all_workflows();
    // Of a local action, actionlint checks the metadata too, and the inputs and outputs that a workflow names.
    for (path, text) in world.files_under("shop/.github/workflows") {
        fs::write(path, text.replace("acme/agent@v1", "./")).unwrap();
    }
    let stop_hook = Path::new(ROOT).join("example/stop_hook/prove-turn");
    Running::start(world.command(program("shellcheck")).args(shipped("action")).arg(stop_hook)).finish().exits(0);
    Running::start(&mut world.command(program("actionlint"))).finish().exits(0);
}

#[test]
#[ignore = "needs zizmor"]
fn zizmor_finds_nothing() {
    let world = all_workflows();
    let mut zizmor = world.command(program("zizmor"));
    zizmor.env_remove("GITHUB_TOKEN").args(["--offline", "--strict-collection", "."]);
    assert_mentions(&Running::start(&mut zizmor).finish().exits(0).stderr, &["action.yml", "generated-compat.yml"]);
}
