//! pip, uv, Poetry, PDM and Hatch.

mod additions;
mod dropped;
mod empty_environment;
mod environments;
mod install;
mod installed;
mod layout;
mod lines;
mod new_environment;
mod own_packages;
mod plain_installs;
mod requirements;
mod sets;
mod startup;
mod wanted;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub(super) use self::requirements::is_requirements_file;
use crate::ecosystem::packages::{
    Activation, HomeFile, Homes, Lockfile, LockfileCheck, Manifest, Names, Origin, OwnPackagesUnless, Packages,
    Project, Recipe, Startup, StartupFile, Variables,
};
use crate::ecosystem::runners;
use crate::ecosystem::tree::file_name;

const NAMES: Names = Names {
    title: "Python",
    manifests: "pyproject.toml setup.py setup.cfg Pipfile uv.toml poetry.toml hatch.toml tox.ini tox.toml .python-version",
    project_marks: layout::PROJECT_MARKS,
    programs: "python* pypy* pytest py.test coverage nose2 tox uv poetry pdm hatch django-admin ruff flake8 pylint mypy \
        pyright black isort pycodestyle pre-commit",
    installed_paths: "",
    lockfiles: &[
        Lockfile { name: "uv.lock", manifests: "pyproject.toml" },
        Lockfile { name: "poetry.lock", manifests: "pyproject.toml" },
        Lockfile { name: "pdm.lock", manifests: "pyproject.toml" },
        Lockfile { name: "Pipfile.lock", manifests: "Pipfile" },
    ],
    lockfile_of_sources: "",
    dependency_folders: ".venv venv",
    dependency_files: "*.egg-info",
    environment_marks: "pyvenv.cfg conda-meta",
    files_with_paths: "site-packages/* pyvenv.cfg direct_url.json",
    bytecode: "__pycache__ *.pyc",
    source_caches: ".pytest_cache .mypy_cache .ruff_cache",
    built_into_cache: None,
    stray_files: "__pycache__ *.py[co] .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .coverage \
        .coverage.* htmlcov *.egg-info .venv __pypackages__",
    script_extensions: "py",
    variables: "PYENV_VERSION PYTHONUTF8 PYTHONHASHSEED",
    tool_variables: "PYENV_ROOT PYTHONHOME REQUESTS_CA_BUNDLE PIP_CERT",
    search_variables: "VIRTUAL_ENV CONDA_PREFIX PYTHONPATH",
    registry_variables: "PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_NO_INDEX PIP_TRUSTED_HOST UV_INDEX \
        UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_NATIVE_TLS UV_SYSTEM_CERTS \
        UV_PYTHON_INSTALL_MIRROR PDM_PYPI_URL PDM_PYPI_CA_CERTS POETRY_CERTIFICATES_*_CERT",
    // Bytecode is keyed by the second. Through a hard link, a command could change the user's package cache.
    fixed_variables: "PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 UV_LINK_MODE=copy PDM_CHECK_UPDATE=false \
        PIP_DISABLE_PIP_VERSION_CHECK=1 POETRY_KEYRING_ENABLED=false",
    offline_variables: "",
    startup_variable: "PYTHONPATH",
    toolchains: ".pyenv .virtualenvs .python-version .local/pipx .local/share/uv/python .local/share/uv/tools \
        .local/share/pipx .local/share/virtualenvs .local/share/pypoetry .cache/pypoetry/virtualenvs",
    read_in_home: ".local/lib Library/Python",
    credentials: ".pypirc .config/pypoetry/auth.toml",
    settings: ".pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .config/pdm/config.toml",
    settings_variables: "PIP_CONFIG_FILE=.config/pip/pip.conf UV_CONFIG_FILE=.config/uv/uv.toml",
    installed_settings: "pip.conf etc/pip.conf etc/xdg/pip/pip.conf etc/uv/uv.toml .condarc",
    copied_settings: "pip.conf .condarc bin/activate bin/activate.* activate.d/*",
    installed_packages: "site-packages dist-packages __pycache__",
    // What uv builds from a folder is keyed by the time of its manifest, and so is left out.
    caches: ".cache/pip .cache/uv/archive-* .cache/uv/wheels-* .cache/uv/simple-* .cache/uv/git-* \
        .cache/uv/sdists-*/pypi .cache/pypoetry/artifacts .cache/pypoetry/cache .cache/pdm/http* Library/Caches/pip",
    caches_of_loose_files: ".cache/pip .cache/uv/simple-* .cache/pypoetry/artifacts .cache/pypoetry/cache \
        Library/Caches/pip",
    tool_state: ".cache/uv .cache/pdm .cache/pypoetry .local/share/hatch .config/hatch .cache/hatch .cache/virtualenv \
        .local/share/virtualenv",
    installation_marks: "pyvenv.cfg conda-meta",
    before_set_up: "",
    environment_folders: ".virtualenvs",
    activation_files: "preactivate postactivate bin/preactivate bin/postactivate conda-meta/state",
};

const LOCKED_SETTINGS: &str = "/project/name /project/version /project/requires-python /project/dependencies \
    /project/optional-dependencies /dependency-groups /tool/uv /tool/poetry/dependencies /tool/poetry/dev-dependencies \
    /tool/poetry/group /tool/poetry/extras /tool/poetry/source /tool/pdm/dev-dependencies /tool/pdm/resolution \
    /tool/pdm/source";

/// Even with `--no-build`, uv builds a project whose version is dynamic if it can fetch the backend. It resolves only
/// once it has rejected the lockfile.
const UV_CHECK: LockfileCheck = LockfileCheck {
    line: "uv lock --check --no-build --offline --no-cache",
    stale: "needs to be updated|No solution found when resolving dependencies|Failed to parse `uv.lock`",
    update: "uv lock",
};
const POETRY_CHECK: LockfileCheck = LockfileCheck {
    line: "poetry check --lock --no-plugins",
    stale: "changed significantly|is not consistent",
    // Before 2.0, Poetry updates every package unless it is told not to.
    update: "poetry lock --no-update 2>/dev/null || poetry lock",
};
const PDM_CHECK: LockfileCheck = LockfileCheck {
    line: "pdm lock --check --verbose --skip :all",
    stale: "Lockfile is out of date",
    update: "pdm lock --update-reuse",
};

pub(super) struct PythonPackages;

impl Packages for PythonPackages {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    fn is_other_manifest(&self, path: &str) -> bool {
        is_requirements_file(path)
    }

    fn demands(&self, path: &str, text: &str) -> String {
        match file_name(path) {
            "pyproject.toml" => {
                let manifest = requirements::parse_toml(text);
                let places = LOCKED_SETTINGS.split_whitespace();
                places.filter_map(|place| Some(format!("{place} {}\n", manifest.pointer(place)?))).collect()
            }
            "Pipfile" => text.replace('\r', ""),
            _ => {
                let own = Vec::from_iter(requirements::all_installable(path, text));
                [own, requirements::includes(path, text)].concat().join("\n")
            }
        }
    }

    fn lockfile_check(&self, lockfile: &Manifest) -> Option<LockfileCheck> {
        match lockfile.name() {
            "uv.lock" => Some(UV_CHECK),
            "poetry.lock" => Some(POETRY_CHECK),
            "pdm.lock" => Some(PDM_CHECK),
            _ => None,
        }
    }

    fn provide_manager(&self, lockfile: &Manifest, _: &[&Manifest]) -> String {
        format!("{}provide {}\n", lines::FUNCTIONS, lockfile.name().trim_end_matches(".lock"))
    }

    fn install_inputs(&self, path: &str, text: &str) -> String {
        if file_name(path) != "pyproject.toml" {
            return text.into();
        }
        let mut manifest = requirements::parse_toml(text);
        if let Some(tools) = manifest.get_mut("tool").and_then(Value::as_object_mut) {
            tools.retain(|name, _| {
                ["uv", "poetry", "pdm", "hatch", "tox", "flit", "setuptools"].contains(&name.as_str())
            });
        }
        manifest.to_string()
    }

    /// The members of a uv workspace share its environment. Tests with no manifest at all still need their runner.
    fn projects_around<'a>(&self, folder: runners::Project<'a>) -> Vec<runners::Project<'a>> {
        vec![layout::project_around(folder)]
    }

    fn leaves_out_a_change(&self, project: &Project<'_>) -> bool {
        additions::leaves_out_a_change(project)
    }

    fn undeclared_imports(&self, project: &Project<'_>) -> Option<String> {
        installed::undeclared_imports(project)
    }

    fn own_packages(&self, project: &Project<'_>) -> OwnPackagesUnless {
        own_packages::of(project)
    }

    fn empty_environment(&self, project: &Project<'_>) -> Option<Recipe> {
        empty_environment::recipe(project)
    }

    fn leave_outside_packages(&self, user_root: &Path, checkout: &Path, variables: &mut Variables) {
        empty_environment::activate(user_root, checkout, variables);
    }

    fn installs(&self, project: &Project<'_>) -> Vec<Recipe> {
        install::installs(project)
    }

    fn builds(&self, project: &Project<'_>) -> Vec<Recipe> {
        install::builds(project)
    }

    fn activation(&self, project: &Project<'_>) -> Option<Activation> {
        Some(install::activation(project))
    }

    fn is_install(&self, words: &[&str], manifests: &[&Manifest]) -> bool {
        plain_installs::is_install(words, manifests)
    }

    fn origin(&self, file: &Path, checkout: &Path) -> Origin {
        if !file.ends_with("direct_url.json") {
            return Origin::Manifests;
        }
        let source: Value = serde_json::from_slice(&fs::read(file).unwrap_or_default()).unwrap_or_default();
        let folder = source["url"].as_str().and_then(|url| url::Url::parse(url).ok()?.to_file_path().ok());
        if !folder.is_some_and(|folder| folder.starts_with(checkout)) {
            Origin::Manifests
        } else if source["dir_info"]["editable"] == true {
            Origin::Script
        } else {
            Origin::ProjectCopy
        }
    }

    fn startup_files(&self, startup: &Startup<'_>) -> Vec<StartupFile> {
        startup::startup_files(startup)
    }

    fn set_proxy_variables(&self, port: u16, variables: &mut Variables) {
        variables.insert("PIP_PROXY".into(), format!("http://127.0.0.1:{port}").into());
    }

    /// Only an index's pages say which host has the files.
    fn registry_query(&self) -> Option<&'static str> {
        Some(concat!(
            r#"python3 -m pip download -qqq --no-deps --no-cache-dir --only-binary :all: --retries 0 -d "$TMPDIR/pip" pip & "#,
            r#"uv pip install -q --no-deps --no-cache --only-binary :all: --target "$TMPDIR/uv" pip & wait"#,
        ))
    }

    fn is_published(&self, file: &Path) -> bool {
        let Some(site) = file.ancestors().find(|folder| folder.ends_with("site-packages")) else { return false };
        let line_start = format!("{},", file.strip_prefix(site).unwrap_or(file).display());
        let installed = fs::read_dir(site).into_iter().flatten().flatten().map(|entry| entry.path());
        // One with a `direct_url.json` was installed from somebody's folder.
        let from_an_index = installed.filter(|folder| !folder.join("direct_url.json").exists());
        let mut records = from_an_index.filter_map(|folder| fs::read_to_string(folder.join("RECORD")).ok());
        records.any(|record| record.lines().any(|line| line.starts_with(&line_start)))
    }

    fn set_home_variables(&self, homes: &Homes, variables: &mut Variables) {
        if homes.is_sandboxed && (homes.users.join(".pyenv").is_dir() || variables.contains_key("PYENV_ROOT")) {
            // After an install, pyenv's pip fails unless it can rewrite the user's shims. This stands in for that.
            variables.insert("BASH_FUNC_pyenv-rehash%%".into(), "() { :; }".into());
        }
    }

    /// `pip install --user` needs a folder to write to, so the user's packages are chained to one.
    fn home_files(&self, homes: &Homes) -> Vec<HomeFile> {
        let chain = |packages: PathBuf| {
            let path = packages.strip_prefix(&homes.users).ok()?.join("user.pth");
            let text = format!("import site; site.addsitedir({})\n", json!(packages.to_string_lossy()));
            Some(HomeFile::Text { path, text })
        };
        environments::site_packages(&homes.users.join(".local")).into_iter().filter_map(chain).collect()
    }

    fn readable(&self, paths_in: &dyn Fn(&str) -> Vec<PathBuf>) -> Vec<PathBuf> {
        [paths_in("PIP_FIND_LINKS"), paths_in("UV_FIND_LINKS")].concat()
    }

    fn base_of(&self, environment: &Path) -> Option<PathBuf> {
        environments::base_interpreter(environment)
    }

    fn package_folders(&self, bin: &Path) -> Vec<PathBuf> {
        bin.parent().map(environments::site_packages).unwrap_or_default()
    }

    fn relocated_script(&self, script: String, checkout: &Path) -> String {
        environments::with_runnable_interpreter(script, checkout)
    }
}
