//! The files and variables through which a runner is reached, whatever the command looks like.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::types::text::shell_word;

/// Which tests to run. A runner that cannot select runs them all.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scope<'a> {
    All,
    /// At least the tests with these ids.
    Only(&'a [String]),
    /// A test name, a class or a file, in the model's words.
    Filter(&'a str),
}

pub(crate) struct Hooks<'a> {
    pub scope: Scope<'a>,
    /// Shell text to run before the command. Only the shell knows what the variables hold already.
    pub setup: String,
    folder: PathBuf,
}

impl<'a> Hooks<'a> {
    pub fn new(scope: Scope<'a>, reports: &Path) -> io::Result<Self> {
        let hooks = Self { scope, setup: String::new(), folder: reports.join("hooks") };
        let selection = match scope {
            Scope::All => serde_json::json!({}),
            Scope::Only(ids) => serde_json::json!({ "only": ids }),
            Scope::Filter(text) => serde_json::json!({ "filter": text }),
        };
        hooks.write("scope.json", &selection.to_string())?;
        Ok(hooks)
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.join(name).to_string_lossy().into_owned()
    }

    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        fs::write(path, text)
    }

    pub fn prepend(&mut self, variable: &str, value: &str, separator: char) {
        let value = shell_word(value);
        self.setup += &format!("export {variable}={value}\"${{{variable}:+{separator}${variable}}}\"; ");
    }

    /// Puts `script` on `PATH` in front of `program`. It starts after `shim.sh`, with `variables` set.
    pub fn shim(&mut self, program: &str, variables: &[(&str, &str)], script: &str) -> io::Result<()> {
        let mut text = String::from(include_str!("shim.sh"));
        for (name, value) in variables {
            text += &format!("{name}={}\n", shell_word(value));
        }
        self.write_program(&format!("bin/{program}/{program}"), &(text + script))?;
        // A script that looks for a missing program must not find the shim.
        let folder = shell_word(&self.path(&format!("bin/{program}")));
        self.setup += &format!("command -v {program} >/dev/null && PATH={folder}:$PATH; ");
        Ok(())
    }

    /// Puts `script` last on `PATH`, where it is found only if `program` is not.
    pub fn stand_in(&mut self, program: &str, script: &str) -> io::Result<()> {
        self.write_program(&format!("stand-ins/{program}"), script)?;
        self.setup += &format!("PATH=$PATH:{}; ", shell_word(&self.path("stand-ins")));
        Ok(())
    }

    fn write_program(&self, name: &str, script: &str) -> io::Result<()> {
        self.write(name, script)?;
        fs::set_permissions(self.folder.join(name), fs::Permissions::from_mode(0o755))
    }
}
