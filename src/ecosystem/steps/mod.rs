//! The commands that a check comes down to, through shell scripts, make targets and package scripts.

mod make;
mod nested;
mod package_json;
mod step;
mod walk;

pub(crate) use package_json::names_script;
pub(crate) use step::{HiddenFailure, Step, Steps};
