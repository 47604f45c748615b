//! The files, folders and variables of a language's tools.

use crate::ecosystem::tree::file_name;

/// Each list is separated by white space.
pub(crate) struct Names {
    /// As in "the Cargo dependencies".
    pub title: &'static str,
    /// The files beside lockfiles that decide what is installed.
    pub manifests: &'static str,
    /// Those that make a folder a project.
    pub project_marks: &'static str,
    /// [`Patterns`] of the programs that use a project's packages.
    pub programs: &'static str,
    /// [`Patterns`] of the folders and files that an install leaves in a checkout, beside environments and lockfiles.
    pub installed_paths: &'static str,
    pub lockfiles: &'static [Lockfile],
    /// One of those that also follows from what the sources import, and that no build can do without.
    pub lockfile_of_sources: &'static str,
    /// Ignored folders that are copied from the user's checkout, at any depth.
    pub dependency_folders: &'static str,
    /// Other ignored paths that are copied, as [`Patterns`].
    pub dependency_files: &'static str,
    /// A folder that holds one of these is an environment with an interpreter, whatever its name.
    pub environment_marks: &'static str,
    /// [`Patterns`] of the copied files that may spell out the path of the user's checkout.
    pub files_with_paths: &'static str,
    /// [`Patterns`] of what an interpreter makes as it goes. It is copied only with the dependencies that it lies in.
    pub bytecode: &'static str,
    /// [`Patterns`] of what tools remember of the project's own sources. It is never copied.
    pub source_caches: &'static str,
    /// A cache in the home, and the name of a file that marks a folder in it as built on this machine.
    pub built_into_cache: Option<(&'static str, &'static str)>,
    /// What running code leaves behind, in gitignore syntax. It is never committed.
    pub stray_files: &'static str,
    /// Those of the scripts that an interpreter runs, and that need not be executable.
    pub script_extensions: &'static str,

    /// The user's variables that commands get. None may hold a credential. A `*` stands for any ending.
    pub variables: &'static str,
    /// More of those, which name tools that commands may read.
    pub tool_variables: &'static str,
    /// More of those, which may also lead into the user's checkout and are then redirected.
    pub search_variables: &'static str,
    /// Where packages come from. Only commands with the network get these, and without any login.
    pub registry_variables: &'static str,
    /// `NAME=value`, for every command.
    pub fixed_variables: &'static str,
    /// `NAME=value`, for commands without the network.
    pub offline_variables: &'static str,
    /// The search variable by which the interpreter finds the startup files.
    pub startup_variable: &'static str,

    /// Where version managers and installers keep their tools in a home. A private home links to the user's.
    pub toolchains: &'static str,
    /// What commands may read in the user's home, and find by its whole path.
    pub read_in_home: &'static str,
    /// What they may never read there.
    pub credentials: &'static str,
    /// Files in a home that name package mirrors. A private home has copies without logins.
    pub settings: &'static str,
    /// `NAME=file`, for the variables that name a file to take the place of one of those.
    pub settings_variables: &'static str,
    /// More such files, from the root of the system or of an installation. One that holds a login is hidden.
    pub installed_settings: &'static str,
    /// [`Patterns`] of the files among a project's dependencies in which people keep logins. They are copied without.
    pub copied_settings: &'static str,
    /// The folders that a package manager installs published packages into.
    pub installed_packages: &'static str,
    /// Content-addressed folders in a home, which last from one test run to the next. A name may hold one `*`.
    pub caches: &'static str,
    /// Those of them that stay sound if any file is removed.
    pub caches_of_loose_files: &'static str,
    /// Logs and notes in a home that tools rewrite whenever they run, and that are no result of set-up.
    pub tool_state: &'static str,
    /// A folder that holds one of these holds an installation and nothing else.
    pub installation_marks: &'static str,
    /// Shell text that keeps a build in `checks.setup` from taking what is stale.
    pub before_set_up: &'static str,
    /// Those of the toolchains that hold one environment for each project.
    pub environment_folders: &'static str,
    /// Where people keep the variables that activating an installation sets.
    pub activation_files: &'static str,
}

pub(crate) struct Lockfile {
    pub name: &'static str,
    /// The names of the files that it is made from, or their endings after a `*`.
    pub manifests: &'static str,
}

impl Lockfile {
    pub fn is_made_from(&self, path: &str) -> bool {
        let is_its_name =
            |name: &str| name.strip_prefix('*').map_or(name == file_name(path), |end| path.ends_with(end));
        self.manifests.split_whitespace().any(is_its_name)
    }
}

impl Names {
    pub const NONE: Self = Self {
        title: "",
        manifests: "",
        project_marks: "",
        programs: "",
        installed_paths: "",
        lockfiles: &[],
        lockfile_of_sources: "",
        dependency_folders: "",
        dependency_files: "",
        environment_marks: "",
        files_with_paths: "",
        bytecode: "",
        source_caches: "",
        built_into_cache: None,
        stray_files: "",
        script_extensions: "",
        variables: "",
        tool_variables: "",
        search_variables: "",
        registry_variables: "",
        fixed_variables: "",
        offline_variables: "",
        startup_variable: "",
        toolchains: "",
        read_in_home: "",
        credentials: "",
        settings: "",
        settings_variables: "",
        installed_settings: "",
        copied_settings: "",
        installed_packages: "",
        caches: "",
        caches_of_loose_files: "",
        tool_state: "",
        installation_marks: "",
        before_set_up: "",
        environment_folders: "",
        activation_files: "",
    };

    pub fn lockfile(&self, path: &str) -> Option<&Lockfile> {
        self.lockfiles.iter().find(|lockfile| lockfile.name == file_name(path))
    }

    pub fn is_lockfile(&self, path: &str) -> bool {
        self.lockfile(path).is_some()
    }
}

/// Paths in which each name may hold one `*`.
pub(crate) struct Patterns(Vec<&'static str>);

impl FromIterator<&'static str> for Patterns {
    fn from_iter<T: IntoIterator<Item = &'static str>>(patterns: T) -> Self {
        Self(Vec::from_iter(patterns))
    }
}

impl Patterns {
    /// Whether one fits the whole of `path`.
    pub fn is_match(&self, path: &str) -> bool {
        self.0.iter().any(|pattern| depth(pattern) == depth(path) && fit(pattern.split('/'), path.split('/')))
    }

    /// Whether one fits the last names of `path`.
    pub fn is_match_at_end(&self, path: &str) -> bool {
        self.0.iter().any(|pattern| fit(pattern.rsplit('/'), path.rsplit('/')) && depth(pattern) <= depth(path))
    }

    /// Whether one could fit something inside `folder`.
    pub fn is_match_inside(&self, folder: &str) -> bool {
        self.0.iter().any(|pattern| depth(pattern) > depth(folder) && fit(pattern.split('/'), folder.split('/')))
    }
}

fn depth(path: &str) -> usize {
    path.matches('/').count()
}

fn fit<'a>(patterns: impl Iterator<Item = &'a str>, names: impl Iterator<Item = &'a str>) -> bool {
    patterns.zip(names).all(|(pattern, name)| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    })
}
