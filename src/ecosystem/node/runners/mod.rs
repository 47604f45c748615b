//! Node's own runner, jest, vitest and mocha, reached through `NODE_OPTIONS`. An id is `file > suite > test`.

mod detect;

use std::io;

use super::workspace::{manifest, members, package_manager};
use crate::ecosystem::runners::{Console, Detected, Hooks, Linters, Project, Runners};
use crate::ecosystem::steps::Step;
use crate::ecosystem::tree::TreeFiles;
use crate::types::text::pattern;

const HOOKS: [(&str, &str); 8] = [
    ("node/preload.cjs", include_str!("preload.cjs")),
    ("node/report.cjs", include_str!("report.cjs")),
    ("node/flags.cjs", include_str!("flags.cjs")),
    ("node/node_test.cjs", include_str!("node_test.cjs")),
    ("node/jest.cjs", include_str!("jest.cjs")),
    ("node/mocha.cjs", include_str!("mocha.cjs")),
    ("node/vitest.cjs", include_str!("vitest.cjs")),
    ("node/vitest_reporter.mjs", include_str!("vitest_reporter.mjs")),
];

pub(super) struct NodeRunners;

impl Runners for NodeRunners {
    fn manifests(&self) -> &'static [&'static str] {
        &["package.json"]
    }

    fn detect(&self, project: Project<'_>) -> Option<Detected> {
        Some(Detected { command: detect::command(project)?, further: Vec::new(), has_manifest: true })
    }

    fn covers(&self, steps: &[Step], project: Project<'_>, _: &[String]) -> bool {
        detect::run_the_test_script(steps, project)
    }

    fn names_of(&self, project: Project<'_>) -> Vec<String> {
        Vec::from_iter(manifest(project)["name"].as_str().map(Into::into))
    }

    fn members<'a>(&self, project: Project<'a>) -> Vec<&'a str> {
        members(project).into_iter().map(|member| member.folder).collect()
    }

    fn is_only_its_members(&self, project: Project<'_>) -> bool {
        detect::is_only_its_members(project)
    }

    fn scripts(&self, project: Project<'_>) -> Vec<(&'static str, String)> {
        let manifest = manifest(project);
        let names = manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys());
        let checks = names.filter(|name| pattern!(r"^[\w:-]*(lint|check|types|tsc)[\w:-]*$").is_match(name));
        checks.map(|name| ("package.json", format!("{} run {name}", package_manager(project)))).collect()
    }

    fn linters(&self) -> Linters {
        Linters {
            lint: "eslint|biome (check|ci|lint)|oxlint|standard|xo|jshint|stylelint|tslint|next lint",
            types: "tsc|vue-tsc|tsd|flow check|svelte-check",
            format: "prettier|dprint",
        }
    }

    fn runner_of(&self, step: &Step, _: TreeFiles<'_>) -> Option<&'static str> {
        detect::runner_of(step)
    }

    fn install(&self, hooks: &mut Hooks<'_>) -> io::Result<()> {
        for (name, text) in HOOKS {
            hooks.write(name, text)?;
        }
        let preload = format!("--require={}", serde_json::to_string(&hooks.path("node/preload.cjs"))?);
        hooks.prepend("NODE_OPTIONS", &preload, ' ');
        hooks.shim("node", &[("preload", &preload)], include_str!("node.sh"))
    }

    fn console(&self) -> Console {
        Console {
            noise: r"^\s*(✔|✓|√|PASS |ok \d+ |# Subtest: )",
            failure: r"^(\s*● |\s*✖ | FAIL  |\s*not ok )",
            summary: r"^(Test Suites: | Test Files |[#ℹ] tests )",
            ending: r"^([#ℹ] tests \d|Tests: | +Tests  | +\d+ passing)",
            missing: concat!(
                r"^(npm (error|ERR!) (Missing script|could not determine executable)",
                r#"|error Command ".*" not found|\s*ERR_PNPM_NO_SCRIPT)"#,
            ),
            load_error: r"\b\w*Error( \[\w+\])?: .*|\berror TS\d+: .*",
            missing_name: concat!(
                r"Cannot find (module|package) |Failed to (load url|resolve import) |does not provide an export named",
                r"|Named export '.*' not found|^ReferenceError\b|^TypeError: .* is not a (function|constructor)",
                r"|\bTS(2304|2305|2307|2339|2551|2724)\b",
            ),
        }
    }
}
