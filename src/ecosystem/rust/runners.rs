use crate::ecosystem::runners::Runners;

pub(super) struct RustRunners;

impl Runners for RustRunners {}
