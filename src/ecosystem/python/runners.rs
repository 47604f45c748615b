use crate::ecosystem::runners::Runners;

pub(super) struct PythonRunners;

impl Runners for PythonRunners {}
