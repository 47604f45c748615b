//! macOS: a profile for `sandbox-exec`. Paths go in as parameters, so that none can be read as a rule.

use std::ffi::OsString;

use super::policy::{Access, Policy};

const BASE: &str = include_str!("seatbelt.sb");
const NETWORK: &str = "(allow network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name \"com.apple.trustd.agent\" \"com.apple.SystemConfiguration.configd\"))
";

pub(super) fn wrapper(policy: &Policy) -> Vec<OsString> {
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    let mut profile = BASE.to_owned();
    // The last rule that fits decides, and parents come first.
    for (index, (path, access)) in policy.layout().0.into_iter().enumerate() {
        let place = format!("(subpath (param \"P{index}\"))");
        profile += &match access {
            Access::Hidden => format!("(deny file-read-data file-write* network-outbound {place})\n"),
            Access::Read => format!("(allow file-read* file-read-data {place})\n"),
            Access::Write => {
                format!("(allow file-read* file-read-data file-write* network-bind network-outbound {place})\n")
            }
        };
        let mut parameter = OsString::from(format!("P{index}="));
        parameter.push(path);
        words.extend(["-D".into(), parameter]);
    }
    if policy.network {
        profile += NETWORK;
    }
    profile
        .extend(policy.ports.iter().map(|port| format!("(allow network-outbound (remote ip \"localhost:{port}\"))\n")));
    words.extend(["-p".into(), profile.into()]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_profile_denies_by_default_and_never_holds_a_path() {
        let root = tempfile::tempdir().unwrap();
        let tools = root.path().canonicalize().unwrap().join("tools\")) (allow default)");
        let [home, work] = [tools.join("home"), tools.join("home/work")];
        std::fs::create_dir_all(&work).unwrap();
        let rules = vec![(work.clone(), Access::Write), (home.clone(), Access::Hidden), (tools.clone(), Access::Read)];
        let mut policy = Policy { rules, ports: vec![5432], ..Policy::default() };

        let words: Vec<_> = wrapper(&policy).into_iter().map(|word| word.into_string().unwrap()).collect();
        let parameters: Vec<_> = words.iter().filter_map(|word| word.strip_prefix('P')).collect();
        assert_eq!(parameters, [(0, tools), (1, home), (2, work)].map(|(n, path)| format!("{n}={}", path.display())));
        let profile = words.last().unwrap();
        assert!(profile.starts_with("(version 1)\n(deny default)") && !profile.contains("allow default"));
        let rules: Vec<_> = profile.strip_prefix(BASE).unwrap().lines().collect();
        assert!(rules[0].starts_with("(allow file-read") && !rules[0].contains("write"));
        assert!(rules[1].starts_with("(deny file-read-data file-write*") && rules[2].contains("file-write*"));
        assert_eq!(rules[3..], ["(allow network-outbound (remote ip \"localhost:5432\"))"]);

        policy.network = true;
        assert!(wrapper(&policy).last().unwrap().to_str().unwrap().contains("network-outbound (remote ip)"));
    }
}
