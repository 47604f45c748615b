use crate::ecosystem::runners::Runners;

pub(super) struct GoRunners;

impl Runners for GoRunners {}
