//! Files that hold credentials.

use std::path::Path;

use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::types::{Error, Result};

const NAMES: [&str; 15] = [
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
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
];
const EXTENSIONS: [&str; 8] = ["env", "tfstate", "key", "p12", "pfx", "jks", "keystore", "ppk"];
const DATA_STEMS: [&str; 5] = ["credentials", ".credentials", "secrets", ".secrets", "service-account"];
const DATA: [&str; 6] = ["json", "yaml", "yml", "toml", "ini", "txt"];
const CODE: [&str; 6] = ["js", "ts", "mjs", "cjs", "py", "md"];
/// A name with one of these as a part is that of a template, with no real values.
const TEMPLATE_WORDS: [&str; 8] = ["example", "sample", "template", "dist", "tpl", "defaults", "schema", "pub"];

/// The user's exceptions, from `secrets.allow_files`.
#[derive(Clone)]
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
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_named_so = NAMES.contains(&name.as_str())
        || ([".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start)) && !CODE.contains(&extension))
        || name.contains(".tfstate.")
        || name.ends_with(".auto.tfvars")
        || EXTENSIONS.contains(&extension)
        || (extension == "pem" && (stem.contains("key") || stem.contains("priv")))
        || (DATA_STEMS.contains(&stem) && DATA.contains(&extension));
    is_named_so && !name.split(['.', '-', '_']).any(|part| TEMPLATE_WORDS.contains(&part))
}

/// In gitattributes syntax, and in lower case: what [`is_secret_file`] says yes to, and then its exceptions.
pub(crate) fn secret_file_globs() -> [Vec<String>; 2] {
    let data = DATA_STEMS.iter().flat_map(|stem| DATA.map(|extension| format!("{stem}.{extension}")));
    let named = NAMES
        .into_iter()
        .chain([".env[._-]*", "*.tfstate.*", "*.auto.tfvars", "*key*.pem", "*priv*.pem"])
        .map(String::from);
    let secret = named.chain(data).chain(EXTENSIONS.map(|extension| format!("*.{extension}")));
    let places = |word| [format!("*[._-]{word}"), format!("*[._-]{word}[._-]*"), format!("{word}[._-]*")];
    let harmless =
        TEMPLATE_WORDS.into_iter().flat_map(places).chain(CODE.map(|extension| format!(".env*.{extension}")));
    [secret.collect(), harmless.collect()]
}
