use crate::ecosystem::runners::Runners;

pub(super) struct JvmRunners;

impl Runners for JvmRunners {}
