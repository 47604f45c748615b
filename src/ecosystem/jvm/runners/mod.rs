//! Maven and Gradle, which write JUnit XML by themselves.

mod profiles;

use crate::ecosystem::results::Results;
use crate::ecosystem::runners::{
    Console, Detected, FinishedRun, Flags, Hooks, Linters, Project, Runners, Scope, is_beside, junit,
};
use crate::ecosystem::steps::Step;
use crate::ecosystem::tree::{TreeFiles, file_name, joined};
use crate::types::text::{pattern, shell_word};

const MANIFESTS: [&str; 5] = ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub(super) struct JvmRunners;

impl Runners for JvmRunners {
    fn manifests(&self) -> &'static [&'static str] {
        &MANIFESTS
    }

    fn detect(&self, project: Project<'_>) -> Option<Detected> {
        if !project.has_any(&MANIFESTS) || is_a_module(project) || !project.paths().any(|it| it.contains("src/test/")) {
            return None;
        }
        Some(Detected { command: test_command(project), further: Vec::new(), has_manifest: true })
    }

    fn detect_optional_part<'a>(&self, part: Project<'a>, is_changed: bool) -> Option<(&'a str, String)> {
        let if_untested = |build: Project<'a>| {
            let has_code = part.paths().any(|path| path.contains("src/main/"));
            let is_untested = !is_beside(build.folder) && !is_a_module(build) && self.detect(build).is_none();
            (has_code && is_untested).then(|| (build.folder, test_command(build)))
        };
        if !part.has("pom.xml") {
            // The `android` folder of an app needs an SDK, which a change elsewhere should not ask for.
            if !is_changed || !part.has_any(&MANIFESTS) {
                return None;
            }
            return if_untested(part.outwards().find(is_a_build)?);
        }
        let (build, profiles) = profiles::build_of(part);
        if profiles.is_empty() {
            return if_untested(build);
        }
        // It may be optional for needing a service or a long time.
        if !is_changed {
            return None;
        }
        let mut command = format!("{} -P {}", test_command(build), shell_word(&profiles.join(",")));
        // `-pl` would leave out its own modules.
        if !part.text("pom.xml").contains("<modules>") {
            command += &format!(" -pl {} -am", shell_word(&format!("./{}", part.below(build.folder)?)));
        }
        Some((build.folder, command))
    }

    fn names_of(&self, project: Project<'_>) -> Vec<String> {
        let own = pattern!(r"(?s)<parent>.*?</parent>").replace(&project.text("pom.xml"), "").into_owned();
        Vec::from_iter(pattern!(r"<artifactId>([^<]+)<").captures(&own).map(|found| found[1].into()))
    }

    fn linters(&self) -> Linters {
        Linters {
            lint: r"(mvnw?|gradlew?) .*\b((checkstyle|spotless|spotbugs|pmd):check|(spotless|ktlint)Check|checkstyleMain|detekt)",
            types: "",
            format: "",
        }
    }

    fn runner_of(&self, step: &Step, _: TreeFiles<'_>) -> Option<&'static str> {
        if !matches!(step.command.program(), "mvn" | "mvnw" | "gradle" | "gradlew") {
            return None;
        }
        let words = step.command.texts();
        let runs_tests =
            words.iter().any(|word| pattern!(r"(?i)(test|check|verify|build|package|install)$").is_match(word));
        let skips_them = words.iter().any(|word| pattern!(r"^-(x$|DskipTests|Dmaven.test.skip)").is_match(word));
        if runs_tests && !skips_them { Some(junit::RUNNER) } else { None }
    }

    fn goes_on_after_its_tests(&self, step: &Step) -> bool {
        let later = pattern!(r"^(.*:)?(package|verify|install|deploy|integration-test|check|build)$");
        step.command.texts().iter().any(|word| later.is_match(word))
    }

    fn flags(&self, step: &Step, hooks: &Hooks<'_>) -> Option<Flags> {
        let words = if step.command.program().starts_with("mvn") {
            maven_flags(hooks.scope)
        } else {
            vec!["--continue".into()]
        };
        Some(Flags { at: step.command.words.last()?.span.end, words })
    }

    fn read(&self, run: &FinishedRun<'_>) -> Vec<Results> {
        if !run.named.contains(&junit::RUNNER) {
            return Vec::new();
        }
        let mut all = Vec::from_iter(junit::read(run, "TEST-"));
        // The XML says nothing of the tests that never started.
        let uncompiled = pattern!(concat!(
            r"(?m)^\[ERROR\] Failed to execute goal \S+[cC]ompile .*? on project ([^\s:]+)",
            r"|^> Task (\S*:compile\w+) FAILED",
        ));
        let unloaded = uncompiled.captures_iter(run.output).map(|found| found.extract::<1>().1[0].into()).collect();
        let failures = Results { unloaded, complete: false, ..Results::of(junit::RUNNER) };
        let cut_short = pattern!(concat!(
            r"(?m)^\[INFO\] .* \.* ?SKIPPED$|The forked VM terminated without|There was a timeout in the fork",
            r"|Test Executor \d+' finished with non-zero exit value",
        ));
        if !failures.unloaded.is_empty() || cut_short.is_match(run.output) {
            all.push(failures);
        }
        all
    }

    fn console(&self) -> Console {
        Console {
            noise: r"^(\[INFO\] )?Download(ing|ed) from ",
            failure: "",
            summary: "",
            ending: r"Tests run: |BUILD SUCCESS",
            missing: concat!(
                r"^\[ERROR\] (Could not create local repository|.*(could not be resolved|Could not resolve dependencies))",
                r"|^> Could not resolve all (files|dependencies) ",
            ),
            load_error: r"[\w$]+\.java:(\[\d+,\d+\]|\d+: error:) .*(\n(.*\n.*\^\n)?.*symbol: .*)?|\w+\.kt:\d+:\d+ .*",
            missing_name: concat!(
                r"cannot find symbol|package \S+ does not exist|Unresolved reference",
                r"|^(NoSuch(Method|Field)|NoClassDefFound|ClassNotFound)(Error|Exception)",
            ),
        }
    }
}

fn test_command(project: Project<'_>) -> String {
    // A source archive may have the wrapper's script and lack what it starts.
    let has_whole_wrapper = project.outwards().any(|outer| outer.has("gradle/wrapper/gradle-wrapper.jar"));
    let lacks_wrapper = !has_whole_wrapper && project.text("gradlew").contains("gradle-wrapper.jar");
    if project.has("pom.xml") {
        format!("{} -B test", tool(project, "mvnw", "mvn"))
    } else if lacks_wrapper {
        "gradle test".into()
    } else {
        format!("{} test", tool(project, "gradlew", "gradle"))
    }
}

fn tool(project: Project<'_>, wrapper: &str, plain: &str) -> String {
    match project.outwards().position(|outer| outer.has(wrapper)) {
        Some(0) => format!("./{wrapper}"),
        Some(levels) => format!("{}{wrapper}", "../".repeat(levels)),
        None => plain.into(),
    }
}

/// A module may need its siblings, so it is tested through the build that lists it.
fn is_a_module(project: Project<'_>) -> bool {
    if project.has("pom.xml") {
        return profiles::build_of(project).0.folder != project.folder;
    }
    let name = file_name(project.folder);
    let listed = crate::types::text::pattern(&format!(r#"["':]{}["']"#, regex::escape(name)));
    let lists_it = |outer: Project<'_>| {
        let text = outer.text("settings.gradle") + &outer.text("settings.gradle.kts");
        // Gradle runs no test of an included build.
        let text = pattern!(r"includeBuild.*|(?m:^|\s)(//.*|/\*(?s:.*?)\*/)").replace_all(&text, "");
        let path = project.below(outer.folder).unwrap_or_default();
        let has_a_namesake = path != name && MANIFESTS.iter().any(|file| outer.has(&joined(name, file)));
        listed.is_match(&text) && (!has_a_namesake || text.replace(':', "/").contains(path))
    };
    project.outwards().skip(1).any(lists_it)
}

/// Gradle builds `buildSrc` with the project around it.
fn is_a_build(project: &Project<'_>) -> bool {
    project.has_any(&MANIFESTS) && !is_a_module(*project) && file_name(project.folder) != "buildSrc"
}

fn maven_flags(scope: Scope<'_>) -> Vec<String> {
    let mut flags = vec!["--fail-at-end".into(), "-Dsurefire.skipAfterFailureCount=0".into()];
    let selection = match scope {
        Scope::All => return flags,
        Scope::Only(ids) => ids.iter().map(|id| surefire_name(id)).collect::<Vec<_>>().join(","),
        Scope::Filter(text) => surefire_name(text),
    };
    flags.extend([format!("-Dtest={selection}"), "-Dsurefire.failIfNoSpecifiedTests=false".into()]);
    flags
}

fn surefire_name(id: &str) -> String {
    if pattern!(r"^[a-z]\w*$").is_match(id) {
        return format!("*#*{id}*");
    }
    let (class, test) = id.split_once("::").unwrap_or((id, ""));
    let class = file_name(class.trim_end_matches(".java"));
    let method = test.split(['(', '[']).next().unwrap_or_default();
    if pattern!(r"^\w+$").is_match(method) { format!("{class}#{method}*") } else { class.into() }
}
