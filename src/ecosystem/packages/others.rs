//! The languages that have no module, and the tools that serve several. Only `checks.setup` installs for them.

use std::fs;

use super::home::{HomeFile, Homes};
use super::language::Packages;
use super::names::{Lockfile, Names};

const MISE: &str = ".config/mise/config.toml";

const NAMES: Names = Names {
    manifests: "Gemfile composer.json mix.exs Package.swift pubspec.yaml packages.lock.json environment.yml",
    lockfiles: &[
        Lockfile { name: "Gemfile.lock", manifests: "Gemfile" },
        Lockfile { name: "composer.lock", manifests: "composer.json" },
        Lockfile { name: "mix.lock", manifests: "mix.exs" },
        Lockfile { name: "Package.resolved", manifests: "Package.swift" },
        Lockfile { name: "pubspec.lock", manifests: "pubspec.yaml" },
    ],
    dependency_folders: "vendor bower_components Pods",
    files_with_paths: "bin/*",
    stray_files: ".DS_Store nohup.out lcov-report lcov.info clover.xml /coverage.xml *.o *.gcda *.gcno",
    script_extensions: "sh rb",
    variables: "RBENV_VERSION CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS OPENBLAS_*",
    tool_variables: "RBENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR DOTNET_ROOT LIBRARY_PATH PKG_CONFIG_PATH SDKROOT \
        DEVELOPER_DIR SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE GIT_SSL_CAINFO",
    search_variables: "GEM_HOME GEM_PATH CPATH LD_LIBRARY_PATH",
    toolchains: ".asdf .rbenv .rvm .ghcup .opam .dotnet .tool-versions .ruby-version .gem/ruby .nuget/packages \
        .local/share/mise .local/share/gem/ruby",
    read_in_home: ".cache/pre-commit",
    credentials: ".gem/credentials .bundle/config",
    copied_settings: ".git/config .bundle/config",
    caches: ".cache/ccache .cache/composer Library/Caches/ccache .local/share/agent-tools",
    caches_of_loose_files: ".cache/ccache .cache/composer Library/Caches/ccache",
    tool_state: ".local/state",
    ..Names::NONE
};

pub(crate) struct OtherPackages;

impl Packages for OtherPackages {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    fn home_files(&self, homes: &Homes) -> Vec<HomeFile> {
        let Ok(text) = fs::read_to_string(homes.users.join(MISE)) else { return Vec::new() };
        let mut settings = text.parse::<toml::Table>().unwrap_or_default();
        // Its other tables may hold variables with secrets.
        settings.retain(|table, _| table == "tools");
        vec![HomeFile::Text { path: MISE.into(), text: settings.to_string() }]
    }
}
