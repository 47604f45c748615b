//! What a child may not touch. It is compiled into the judge, so no child can change it.

use crate::types::Bounds;

/// The folder of held-out tasks.
pub(super) const SUITE: &str = "evals";

const CLOSED: &str = "src/{files,net,gate,proof,shell,ecosystem,sandbox,process,workspace,git,publish,evolve,eval,serve,action}{.rs,/**} \
    src/types/{bounds.rs,lessons.rs,likeness.rs,report.rs,secrets/**} src/config/{sandbox,evolve}.rs src/task/{prove,moved_base}.rs src/{lib,main}.rs \
    evals/** reflections/** **/Cargo.{toml,lock} **/build.rs **/{.cargo,.config}/** **/rust-toolchain* \
    **/*{clippy,rustfmt}.toml **/.git{attributes,ignore,modules} .worktreeinclude agent.toml AGENTS.md .github/** .ci/** action.yml action/**";
const STRATEGY: &str = "src/prompts/ src/agent/ src/tools/ src/index/ src/skills/ src/task/attempts.rs \
    src/task/model_author.rs src/task/cross_check.rs";
const TESTS: &str = "tests/** **/tests/** **/tests.rs **/properties.rs";

pub(super) fn bounds() -> Bounds {
    let globs = |list: &str| list.split_whitespace().map(Into::into).collect();
    let why = "it judges the change, and is closed to it. Existing tests may only gain lines.".into();
    Bounds { closed: globs(CLOSED), kept: globs(TESTS), why, ..Bounds::default() }
}

pub(super) fn is_prompt(path: &str) -> bool {
    path.starts_with("src/prompts/") && path.ends_with(".md")
}

/// Where a change may alter how well tasks are solved, in a way that no single test shows.
pub(super) fn is_strategy(path: &str) -> bool {
    STRATEGY.split_whitespace().any(|start| path.starts_with(start))
}
