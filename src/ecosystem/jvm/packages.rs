use crate::ecosystem::packages::Packages;

pub(super) struct JvmPackages;

impl Packages for JvmPackages {}
