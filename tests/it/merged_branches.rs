//! `agent runs clean` and the branches whose work has landed.

use serde_json::json;

use crate::kit::*;

fn branch(world: &World, name: &str, file: &str) {
    world.model.script([write(file, "New.\n"), say("Add a file")]);
    world.agent(&["task", "Add it", "--test", "true", "--yes", "--branch", name, "--json"]).ends("verified");
}

#[test]
fn only_merged_branches_that_end_in_the_agents_commit_and_are_idle_are_deleted() {
    let world = World::shop();
    for name in ["agent/merged", "fix/squashed", "agent/open", "agent/continued", "agent/in-use"] {
        branch(&world, name, &format!("{}.md", name.replace('/', "-")));
    }
    let git = |line: &str| world.repo.git(&line.split(' ').collect::<Vec<_>>());
    git("switch --quiet agent/continued");
    git("commit --quiet --allow-empty -m Mine");
    git("switch --quiet trunk");
    git("merge --quiet --no-edit agent/merged agent/continued agent/in-use");
    git("merge --quiet --squash fix/squashed");
    git("commit --quiet -m Squash");
    world.put("fix-squashed.md", "Reworded since.\n");
    world.repo.commit_all("Reword");
    git("branch mine agent/merged");
    git(&format!("worktree add --quiet {} agent/in-use", world.path("other").display()));

    let merged = json!(["agent/merged", "fix/squashed"]);
    let run = world.agent(&["runs", "clean", "--json"]).exits(0);
    assert_eq!((&run.json()["merged_branches"], &run.json()["deleted_branches"]), (&merged, &json!([])));
    // The runs are gone now, and git's own log still tells who made each branch.
    assert_eq!(world.agent(&["runs", "clean", "--branches", "--json"]).exits(0).json()["deleted_branches"], merged);
    assert_eq!(world.repo.branches(), ["agent/continued", "agent/in-use", "agent/open", "mine", "trunk"]);
}

#[test]
fn a_terminal_is_asked() {
    let world = World::shop();
    branch(&world, "agent/merged", "NEWS.md");
    world.repo.git(&["merge", "--quiet", "agent/merged"]);
    for (answer, branches) in [("n\r", 2), ("y\r", 1)] {
        let mut terminal = world.start_at_terminal(&["runs", "clean"]);
        terminal.wait_for("agent/merged").wait_for(PROMPT).send(answer).wait_for("Removed").finish().exits(0);
        assert_eq!(world.repo.branches().len(), branches);
    }
}
