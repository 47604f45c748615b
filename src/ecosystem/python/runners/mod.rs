//! pytest, unittest and Django, reached through a `sitecustomize` module.

mod calls;
mod declared;
mod detect;
mod test_call;

use std::io;
use std::path::Path;

use super::packages::is_requirements_file;
use super::tox::Tox;
use crate::ecosystem::runners::{Console, Detected, Flags, Hooks, Linters, Project, Runners};
use crate::ecosystem::steps::Step;
use crate::ecosystem::tree::{TreeFiles, file_name};
use crate::shell::Target;
use crate::types::text::pattern;

const HOOKS: [(&str, &str); 5] = [
    ("python/sitecustomize.py", include_str!("sitecustomize.py")),
    ("python/launch.py", include_str!("launch.py")),
    ("python/agent_report.py", include_str!("agent_report.py")),
    ("python/agent_pytest.py", include_str!("agent_pytest.py")),
    ("python/agent_unittest.py", include_str!("agent_unittest.py")),
];
/// What a script starts after it has set `PYTHONPATH` anew.
const SHIMMED: [&str; 6] = ["python", "python3", "pytest", "coverage", "uv", "poetry"];

pub(super) struct PythonRunners;

impl Runners for PythonRunners {
    fn manifests(&self) -> &'static [&'static str] {
        &detect::MANIFESTS
    }

    fn detect(&self, project: Project<'_>) -> Option<Detected> {
        detect::detect(project)
    }

    fn covers(&self, steps: &[Step], project: Project<'_>, changed: &[String]) -> bool {
        // An outer project has its own environment, unless it is a workspace.
        let alters_its_install = changed.iter().any(|path| {
            let is_a_manifest = detect::MANIFESTS.contains(&file_name(path)) || path.ends_with(".lock");
            Path::new(path).starts_with(project.folder) && (is_a_manifest || is_requirements_file(path))
        });
        let is_a_member = || project.outwards().any(|it| it.text("pyproject.toml").contains("tool.uv.workspace"));
        (!alters_its_install || is_a_member())
            && detect::needs_no_settings(project)
            && steps.iter().any(|step| {
                let is_bare_pytest = step.command.texts().last().is_some_and(|word| file_name(word) == "pytest");
                let outer = Project { folder: &step.folder, ..project };
                is_bare_pytest && project.below(outer.folder).is_some() && detect::collects_every_folder(outer)
            })
    }

    fn names_of(&self, project: Project<'_>) -> Vec<String> {
        let settings = ["pyproject.toml", "setup.cfg", "setup.py"].map(|file| project.text(file)).concat();
        let declared = pattern!(r#"\bname *= *["']?([\w.-]+)"#).captures(&settings).map(|found| found[1].to_owned());
        let module = pattern!(r"^(?:src/)?(\w+)(?:/__init__)?\.py$");
        let mut names: Vec<_> = project.paths().filter_map(|path| Some(module.captures(path)?[1].to_owned())).collect();
        names.retain(|name| !name.starts_with("test") && name != "setup" && name != "conftest");
        names.extend(declared);
        names
    }

    fn scripts(&self, project: Project<'_>) -> Vec<(&'static str, String)> {
        let tox = Tox::of(project);
        tox.environments().flat_map(|name| tox.lines(name, "commands")).map(|line| ("tox", line)).collect()
    }

    fn linters(&self) -> Linters {
        Linters {
            lint: "ruff check|flake8|pylint|pycodestyle|pydocstyle|pyflakes|bandit|codespell|pre-commit run",
            types: "mypy|pyright|basedpyright|ty check|pyrefly check",
            format: "ruff format|black|isort|yapf",
        }
    }

    fn runner_of(&self, step: &Step, files: TreeFiles<'_>) -> Option<&'static str> {
        let names: Vec<_> = step.command.texts().into_iter().map(file_name).collect();
        let is_interpreter = ["python", "pypy", "coverage"].iter().any(|name| step.command.program().starts_with(name));
        let start = match names.iter().rposition(|name| matches!(*name, "pytest" | "unittest" | "django")) {
            Some(at) if is_interpreter && at > 0 && names[at - 1] == "-m" => at,
            _ if is_interpreter => names.iter().position(|name| *name == "manage.py").unwrap_or(0),
            _ => 0,
        };
        match names[start..] {
            ["pytest" | "py.test", ..] => Some("pytest"),
            ["unittest", ..] if start > 0 => Some("unittest"),
            ["manage.py" | "django" | "django-admin", "test", ..] => Some("unittest"),
            _ if is_interpreter && runs_a_unittest_file(step, files) => Some("unittest"),
            _ => None,
        }
    }

    fn install(&self, hooks: &mut Hooks<'_>) -> io::Result<()> {
        for (name, text) in HOOKS {
            hooks.write(name, text)?;
        }
        hooks.prepend("PYTHONPATH", &hooks.path("python"), ':');
        // Without these, tox withholds the variables.
        hooks.prepend("TOX_OVERRIDE", "testenv.pass_env+=PYTHONPATH,AGENT_REPORTS", ';');
        SHIMMED.iter().try_for_each(|program| hooks.shim(program, &[], include_str!("python.sh")))
    }

    fn install_stand_in(&self, step: &Step, hooks: &mut Hooks<'_>) -> io::Result<()> {
        // After `pip install --user`, or in an image, the module can be there and its program off `PATH`.
        if step.command.program() == "pytest" { hooks.stand_in("pytest", include_str!("pytest.sh")) } else { Ok(()) }
    }

    fn flags(&self, step: &Step, hooks: &Hooks<'_>) -> Option<Flags> {
        let words = &step.command.words;
        let Target::Module(module) = step.command.target() else { return None };
        let [.., before, option] = &words[..words.len() - module.len()] else { return None };
        // With no wrapper, assignment or option before `-m`, nothing can keep the hook out.
        if option.text != "-m" || before.span.start == 0 {
            return None;
        }
        Some(Flags { at: before.span.end, words: vec![hooks.path("python/launch.py")] })
    }

    fn console(&self) -> Console {
        Console {
            noise: r"\.\.\. ok$|::.* PASSED\b|^\[gw\d+\].* PASSED |^(platform \w+ --|cachedir:|rootdir:|plugins:) ",
            failure: r"^(={70}$|_{3,} .* _{3,}$|FAILED |ERROR )|\.\.\. (FAIL|ERROR)$|::.* (FAILED|ERROR)\b",
            summary: r"^(Ran \d+ test|=+ .* =+$)",
            ending: r"^Ran \d+ test|(\d+ (passed|failed|skipped|errors?)|no tests ran).* in [\d.]+s",
            missing: r"^(error: Failed to spawn|Command not found): ",
            load_error: r"^(E +)?[\w.]*(Error|Exception)(: .*)?$",
            // What `None` or a built-in type lacks shows a wrong value.
            missing_name: concat!(
                r"^(ModuleNotFound|Import|Name)Error\b|^AttributeError: (.?module|type object) ",
                r"|^AttributeError: '([A-MO-Z_]|N[^o]|No[^n]|Non[^e])\w*' object has no |^AttributeError: .* does not have the attr",
                r"|^TypeError: .* got an unexpected keyword argument",
            ),
        }
    }

    fn lacks_what_it_names(&self, command: &str, output: &str) -> bool {
        // The interpreter says this without a traceback, and without quotes, only of the module after `-m`.
        let missing = pattern!(r"(?m)^\S*(?:python|pypy)[\d.]*: No module named (\w+)$").captures(output);
        missing.is_some_and(|module| command.contains(&module[1]) || matches!(&module[1], "pytest" | "coverage"))
    }
}

fn runs_a_unittest_file(step: &Step, files: TreeFiles<'_>) -> bool {
    let Target::File(word) = step.command.target() else { return false };
    step.path_of(word, files).is_some_and(|path| files.text(&path).contains("unittest.main("))
}
