//! Maven and Gradle.

use crate::ecosystem::packages::{Homes, Names, Packages, Variables};

const NAMES: Names = Names {
    title: "Java",
    manifests: "pom.xml build.gradle build.gradle.kts",
    stray_files: ".gradle",
    tool_variables: "JAVA_HOME",
    toolchains: ".sdkman .jenv",
    read_in_home: ".m2/repository .m2/wrapper .gradle/caches",
    credentials: ".m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties",
    caches: ".m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .gradle/jdks",
    tool_state: ".gradle/daemon .gradle/native .gradle/notifications .gradle/workers .gradle/.tmp",
    installation_marks: "lib/jvm.cfg",
    ..Names::NONE
};

pub(super) struct JvmPackages;

impl Packages for JvmPackages {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    fn set_proxy_variables(&self, port: u16, variables: &mut Variables) {
        let proxy =
            ["http", "https"].map(|scheme| format!(" -D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}"));
        let options = variables.entry("JAVA_TOOL_OPTIONS".into()).or_default();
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
            variables.insert("MAVEN_OPTS".into(), format!(" -Duser.home={home}").into());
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
