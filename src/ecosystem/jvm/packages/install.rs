//! Neither Maven nor Gradle can list all that a build will fetch, so each runs the check itself with no test selected.

use crate::ecosystem::packages::{LockfileCheck, Project, Recipe};
use crate::ecosystem::steps::Step;
use crate::types::text::shell_word;

/// Surefire fetches its provider only once it has found a test class, so the selection names every class.
const NO_MAVEN_TESTS: &str = "--batch-mode --no-transfer-progress --fail-at-end '-Dtest=*#agentRunsNoTest' \
    '-Dit.test=*#agentRunsNoTest' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false \
    -Dit.failIfNoSpecifiedTests=false -Dfailsafe.failIfNoSpecifiedTests=false -Dmaven.test.failure.ignore=true";
const NO_GRADLE_TESTS: &str = "allprojects { tasks.withType(Test).configureEach { task -> \
    task.onlyIf { task.inputs.files.files; false } } }";

macro_rules! write_gradle_locks {
    () => {
        r#"gradle=gradle; for up in . .. ../.. ../../..; do [ -x $up/gradlew ] && gradle=$up/gradlew && break; done;
        $gradle --quiet dependencies --write-locks >/dev/null"#
    };
}

pub(super) const GRADLE_CHECK: LockfileCheck = LockfileCheck {
    line: concat!(
        r#"cp gradle.lockfile "$TMPDIR/locked"; "#,
        write_gradle_locks!(),
        r#" && { cmp -s gradle.lockfile "$TMPDIR/locked" || echo The locks differ; }"#
    ),
    stale: "The locks differ",
    update: write_gradle_locks!(),
};

pub(super) fn installs(project: &Project<'_>) -> Vec<Recipe> {
    let mut recipes: Vec<Recipe> = project.steps.iter().filter_map(|step| recipe_of(step, project)).collect();
    recipes.dedup_by(|a, b| a.script == b.script);
    recipes
}

fn recipe_of(step: &Step, project: &Project<'_>) -> Option<Recipe> {
    let program = step.command.program();
    if !matches!(program, "mvn" | "mvnw" | "gradle" | "gradlew") || step.folder != project.tree.folder {
        return None;
    }
    let words = step.command.words.iter().filter(|word| !word.expands && !["-o", "--offline"].contains(&&*word.text));
    let line = words.map(|word| shell_word(&word.text)).collect::<Vec<_>>().join(" ");
    let script = if program.starts_with("mvn") {
        format!("{line} {NO_MAVEN_TESTS}")
    } else {
        let file = r#""$TMPDIR/no-tests.gradle""#;
        format!("echo '{NO_GRADLE_TESTS}' > {file} && {line} --continue --init-script {file}")
    };
    // A failure in a plug-in that was fetched is the check's to report.
    let fault_of_sources = Some("COMPILATION ERROR|Compilation (failed|error|failure)|MojoFailureException");
    Some(Recipe { shown: format!("{line}, with no test selected"), script, fault_of_sources, ..Recipe::default() })
}
