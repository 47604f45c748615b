//! Files that hold credentials.

use std::path::Path;
use std::sync::LazyLock;

use globset::{Glob, GlobSet, GlobSetBuilder};
use regex::Regex;

use super::secrets::find;
use crate::types::{Error, Result};

/// The user's exceptions, from `secrets.allow_files`.
pub(crate) struct SecretFiles(GlobSet);

impl SecretFiles {
    pub fn allowing(globs: &[String]) -> Result<Self> {
        let wrong =
            |error| Error::usage(format!("`secrets.allow_files`: {error}"), "write a glob like \"certs/*.key\"");
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            set.add(Glob::new(glob.trim_start_matches("./")).map_err(wrong)?);
        }
        set.build().map(Self).map_err(wrong)
    }

    pub fn allows(&self, path: &str) -> bool {
        self.0.is_match(path) || Path::new(path).file_name().is_some_and(|name| self.0.is_match(name))
    }

    pub fn withholds(&self, path: &str) -> bool {
        is_secret_file(path) && !self.allows(path)
    }
}

/// Whether a file of this name usually holds credentials.
pub(crate) fn is_secret_file(path: impl AsRef<Path>) -> bool {
    const NAMES: [&str; 11] = [
        ".env",
        ".envrc",
        "terraform.tfvars",
        ".netrc",
        "_netrc",
        ".pypirc",
        ".git-credentials",
        ".pgpass",
        ".htpasswd",
        ".dockercfg",
        "credentials",
    ];
    const MODELS: [&str; 8] = ["example", "sample", "template", "dist", "tpl", "defaults", "schema", "pub"];
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    if name.split(['.', '-', '_']).any(|part| MODELS.contains(&part)) {
        return false;
    }
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_data = ["json", "yaml", "yml", "toml", "ini", "txt"].contains(&extension);
    let is_code = ["js", "ts", "mjs", "cjs", "py", "md"].contains(&extension);
    NAMES.contains(&name.as_str())
        || (name.starts_with(".env.") && !is_code)
        || ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].contains(&name.as_str())
        || ["env", "tfstate", "key", "p12", "pfx", "jks", "keystore", "ppk"].contains(&extension)
        || (extension == "pem" && (stem.contains("key") || stem.contains("priv")))
        || (is_data && ["credentials", ".credentials", "secrets", ".secrets", "service-account"].contains(&stem))
}

/// The settings of a package manager, such as an `.npmrc`, without their tokens and passwords.
pub(crate) fn without_logins(text: &str) -> String {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"://[^/\s"']*@"#).expect("a fixed pattern"));
    let holds_login = |line: &str| {
        let name = line.split_once('=').map_or(line, |(name, _)| name).to_ascii_lowercase();
        let named = ["token", "password", "_auth", "authident", "secret"].iter().any(|word| name.contains(word));
        named && !line.trim_start().starts_with('[')
    };
    let lines = text.split_inclusive('\n').map(|line| LOGIN.replace_all(line, "://"));
    lines.filter(|line| !holds_login(line) && find(line).is_empty()).collect()
}
