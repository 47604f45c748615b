//! Maven and Gradle.

mod home;
mod install;
mod modules;

use std::path::PathBuf;

use crate::ecosystem::packages::{
    HomeFile, Homes, Lockfile, LockfileCheck, Manifest, Names, Packages, Project, Recipe, Variables,
};

const NAMES: Names = Names {
    title: "Java",
    manifests: "pom.xml maven-wrapper.properties maven.config extensions.xml build.gradle build.gradle.kts \
        settings.gradle settings.gradle.kts gradle.properties gradle-wrapper.properties libs.versions.toml",
    project_marks: "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts",
    programs: "mvn mvnw gradle gradlew",
    lockfiles: &[Lockfile { name: "gradle.lockfile", manifests: "build.gradle build.gradle.kts libs.versions.toml" }],
    // Maven's wrapper fetches its own code, unless the project has committed it.
    installed_paths: "wrapper/maven-wrapper.jar",
    dependency_files: "wrapper/maven-wrapper.jar",
    stray_files: ".gradle",
    tool_variables: "JAVA_HOME",
    registry_variables: "MVNW_REPOURL",
    // Or they would note in their caches that a repository could not be reached.
    offline_variables: "MAVEN_ARGS=--offline AGENT_GRADLE_OFFLINE=1",
    toolchains: ".sdkman .jenv",
    read_in_home: ".m2/repository .m2/wrapper .gradle/caches .gradle/wrapper",
    credentials: ".m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties",
    caches: ".m2/repository .m2/wrapper .gradle/caches/modules-*/files-* .gradle/caches/modules-*/metadata-* \
        .gradle/caches/modules-*/resources-* .gradle/caches/*.*/generated-gradle-jars .gradle/wrapper .gradle/jdks",
    caches_of_loose_files: ".gradle/caches/*.*/generated-gradle-jars",
    built_into_cache: Some((".m2/repository", "maven-metadata-local.xml")),
    tool_state: ".gradle",
    installation_marks: "lib/jvm.cfg",
    ..Names::NONE
};

pub(super) struct JvmPackages;

impl Packages for JvmPackages {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    /// Any of Gradle's scripts, catalogs and own plugins may ask for a dependency.
    fn is_other_manifest(&self, path: &str) -> bool {
        [".gradle", ".gradle.kts", ".versions.toml"].iter().any(|ending| path.ends_with(ending))
            || ["buildSrc/src/main/", "build-logic/"].iter().any(|folder| path.starts_with(folder))
    }

    fn lockfile_check(&self, _: &Manifest) -> Option<LockfileCheck> {
        Some(install::GRADLE_CHECK)
    }

    fn leaves_out_a_change(&self, project: &Project<'_>) -> bool {
        (project.is_changed && modules::asks_for_a_lost_module(project)) || modules::asks_for_a_changed_project(project)
    }

    fn installs(&self, project: &Project<'_>) -> Vec<Recipe> {
        install::installs(project)
    }

    fn home_files(&self, homes: &Homes) -> Vec<HomeFile> {
        home::files(homes)
    }

    fn readable(&self, _: &dyn Fn(&str) -> Vec<PathBuf>) -> Vec<PathBuf> {
        home::trust_options().iter().filter_map(|option| Some(option.strip_prefix(home::TRUST_STORE)?.into())).collect()
    }

    fn set_proxy_variables(&self, port: u16, variables: &mut Variables) {
        let proxy =
            ["http", "https"].map(|scheme| format!(" -D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}"));
        let options = variables.entry("JAVA_TOOL_OPTIONS".into()).or_default();
        home::trust_options().iter().for_each(|option| options.push(format!(" {option}")));
        options.push(proxy.concat() + " -Daether.connector.http.useSystemProperties=true");
    }

    /// Maven looks for this plugin wherever it would look for any.
    fn registry_query(&self) -> Option<&'static str> {
        Some(r#"cd "$TMPDIR" && mvn -q -B -Dmaven.repo.local=maven agent:query:0:none >/dev/null"#)
    }

    fn set_home_variables(&self, homes: &Homes, variables: &mut Variables) {
        // Java takes the home from the user database, not from HOME. Maven splits its variable at every space,
        // and Java announces its own in the output.
        let home = homes.private.to_string_lossy();
        if home.contains(char::is_whitespace) {
            variables.insert("JAVA_TOOL_OPTIONS".into(), format!(" \"-Duser.home={home}\"").into());
        } else {
            let mut options = format!(" -Duser.home={home}");
            let repository = homes.users.join(".m2/repository").to_string_lossy().into_owned();
            if homes.is_sandboxed && !repository.contains(char::is_whitespace) {
                options += &format!(" -Dmaven.repo.local.tail={repository}");
            }
            variables.insert("MAVEN_OPTS".into(), options.into());
        }
        let users = homes.users.join(".gradle");
        if !homes.is_sandboxed {
            variables.insert("GRADLE_USER_HOME".into(), users.into());
            return;
        }
        variables.insert("GRADLE_USER_HOME".into(), homes.private.join(".gradle").into());
        if users.join("caches").is_dir() {
            variables.insert("GRADLE_RO_DEP_CACHE".into(), users.join("caches").into());
        }
    }
}
