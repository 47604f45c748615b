use crate::ecosystem::runners::Runners;

pub(super) struct NodeRunners;

impl Runners for NodeRunners {}
