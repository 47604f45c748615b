//! The mirrors and proxies that the user's variables and settings name.

use std::collections::BTreeSet;
use std::path::Path;

use url::Url;

use crate::config::SandboxSettings;
use crate::ecosystem::package_names;
use crate::net::HostPort;
use crate::process::Shell;
use crate::types::text::pattern;

pub(super) struct Registries {
    /// These may be on this host.
    places: BTreeSet<HostPort>,
    /// `sandbox.hosts`.
    hosts: Vec<String>,
    /// One that only a package manager's settings name.
    pub proxy: Option<String>,
}

impl Registries {
    /// `settings` has the text of the user's own files.
    pub fn of_user(settings: &[String], sandbox: &SandboxSettings) -> Self {
        let installed = package_names(|names| names.installed_settings).map(|name| Path::new("/").join(name));
        let installed: Vec<_> = installed.filter_map(|file| std::fs::read_to_string(file).ok()).collect();
        let variables: Vec<_> =
            Shell::registries().iter().map(|(name, value)| format!("{name}={}", value.display())).collect();
        let lines = variables.iter().chain(settings).chain(&installed).flat_map(|text| text.lines());
        let address = pattern!(r#"https?://[^\s"',|]+"#);
        let names_a_proxy = pattern!(r#"(?i)^\W*(cargo_)?(https?[-_.]?)?proxy\W"#);
        let mut registries = Self { places: BTreeSet::new(), hosts: sandbox.hosts.clone(), proxy: None };
        for line in lines.filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            let mut urls = address.find_iter(line).map(|found| found.as_str());
            if names_a_proxy.is_match(line) {
                registries.proxy = registries.proxy.or(urls.next().map(Into::into));
            } else {
                registries.places.extend(urls.filter_map(|url| HostPort::of(&Url::parse(url).ok()?)));
            }
        }
        for port in &sandbox.ports {
            registries
                .places
                .extend(["localhost", "127.0.0.1"].map(|host| HostPort { host: host.into(), port: port.get() }));
        }
        registries
    }

    pub fn has(&self, place: &HostPort) -> bool {
        self.places.contains(place)
    }

    /// Whether `sandbox.hosts` names it, or a domain above it as `*.example.com`.
    pub fn allows(&self, place: &HostPort) -> bool {
        self.hosts.iter().map(|host| host.to_ascii_lowercase()).any(|host| match host.strip_prefix('*') {
            Some(domain) => place.host.ends_with(domain),
            None => place.host == host,
        })
    }

    /// Programs ask no proxy for these.
    pub fn loopback_ports(&self) -> Vec<u16> {
        self.places
            .iter()
            .filter(|place| ["localhost", "127.0.0.1"].contains(&&*place.host))
            .map(|place| place.port)
            .collect()
    }
}
