use crate::ecosystem::packages::Packages;

pub(super) struct PythonPackages;

impl Packages for PythonPackages {}
