//! Writes a project in the language of its runner.

mod go;
mod javascript;
mod python;
mod rust;
mod shell;

use super::case::Runner;
use super::project::{Project, Written};

pub(super) fn write(project: &Project) -> Written {
    match project.runner {
        Runner::Unittest | Runner::Pytest => python::with_framework(project),
        Runner::PythonCheck => python::with_check(project),
        Runner::ComparedOutput => python::with_compared_output(project),
        Runner::ShellCheck => shell::write(project),
        Runner::Node | Runner::Mocha | Runner::Jest | Runner::Vitest => javascript::write(project),
        Runner::Cargo => rust::write(project),
        Runner::Go => go::write(project),
    }
}
