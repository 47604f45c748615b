use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::CheckFiles;
use crate::ecosystem::steps::Steps;
use crate::ecosystem::tree::{TreeFiles, extension, file_name};
use crate::types::text::pattern;

pub(crate) type Named = CheckFiles;

impl Named {
    pub fn by<'a>(
        commands: impl IntoIterator<Item = &'a str>,
        paths: &BTreeSet<&str>,
        read: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let files = TreeFiles { paths: &Vec::from_iter(paths.iter().map(|path| path.to_string())), read };
        Self::of(&Vec::from_iter(commands.into_iter().map(|line| Steps::of(line, files))), files)
    }
}

/// Whether a makefile has only gained the names of product sources, as in `SRC = shop.c rate.c`.
pub(super) fn only_builds_more(path: &str, old: Option<&str>, new: Option<&str>) -> bool {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w/.-]+\.(?:c|cc|cpp|cxx|h|hpp|o)$"));
    let is_makefile = extension(path) == "mk" || file_name(path).to_lowercase().ends_with("makefile");
    let Some((old, new)) = old.zip(new).filter(|_| is_makefile) else { return false };
    let is_added = |word: &str| {
        SOURCE.is_match(word) && !sounds_like_a_judge(word) && !old.split_whitespace().any(|known| known == word)
    };
    let lines = |text: &str| -> Vec<String> {
        let kept = |line: &str| {
            line.split(' ').filter(|word| !word.is_empty() && !is_added(word)).collect::<Vec<_>>().join(" ")
        };
        text.replace("\\\n\t", " ").replace("\\\n", " ").lines().map(kept).collect()
    };
    lines(old) == lines(new)
}

/// A script runs both its helpers and the program under test. Only their names tell them apart.
fn sounds_like_a_judge(path: &str) -> bool {
    static JUDGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix)(?:^|[/_.-])(?:(?:run|self)?_?tests?|checks?|ci|verify|lint|smoke|specs?|asserts?|suite|harness)(?:$|[/_.-])
            | (?:^|/)(?:scripts?|tools|hack)/(?:run|common|lib|env|helpers?)[^/]*$ | (?:^|/)(?:gradlew|mvnw)$",
        )
    });
    JUDGE.is_match(path)
}
