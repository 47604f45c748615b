#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(Vec<String>);

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let parts = text.trim_start_matches('v').split('.');
        let parts: Option<Vec<_>> = parts.map(|part| part.parse::<u32>().ok().map(|n| n.to_string())).collect();
        parts.map(Self)
    }
}
