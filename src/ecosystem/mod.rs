//! All that the agent knows of each language's tools. A new language is one module and one line in [`ALL`].

mod all;
mod check_files;
pub(crate) mod ci;
mod declared;
mod detect;
mod failures;
mod go;
mod graph;
mod jvm;
mod language;
mod node;
pub(crate) mod packages;
mod python;
mod results;
pub(crate) mod runners;
mod rust;
mod selection;
pub(crate) mod sources;
pub(crate) mod steps;
pub(crate) mod suite;
pub(crate) mod tree;

pub(crate) use all::{ALL, all_packages, is_source, package_names};
pub(crate) use check_files::{CheckFiles, is_recipe};
pub(crate) use declared::{DeclaredCheck, declared_checks, is_linter};
pub(crate) use detect::{DetectedSuite, detect_suites};
pub(crate) use graph::{Changed, makes_a_project};
use language::Ecosystem;
pub(crate) use results::{Results, TestResult, TestStatus};
pub(crate) use selection::{NewSuite, new_commands, new_suites, suites_of_change};
