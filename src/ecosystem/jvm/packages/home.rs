//! What Maven and Gradle get of the user's home: mirrors, proxies, packages and wrappers' downloads, and no login.

use std::fs;
use std::path::{Path, PathBuf};

use roxmltree::{Document, Node};

use crate::ecosystem::packages::{HomeFile, Homes};
use crate::types::secrets::without_login;

pub(super) const TRUST_STORE: &str = "-Djavax.net.ssl.trustStore=";
const OPTION_VARIABLES: [&str; 5] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JAVA_OPTS", "MAVEN_OPTS", "GRADLE_OPTS"];
const LENT: &str = "agent-lent";
const GRADLE_OFFLINE: &str = "if (System.getenv('AGENT_GRADLE_OFFLINE')) { gradle.startParameter.offline = true }\n";

pub(super) fn files(homes: &Homes) -> Vec<HomeFile> {
    if !homes.is_sandboxed {
        return Vec::new();
    }
    let text = |path: &str, text: String| HomeFile::Text { path: path.into(), text };
    let mut files = vec![text(".gradle/init.d/offline.gradle", GRADLE_OFFLINE.into())];
    if homes.users.join(".m2").is_dir() {
        files.push(text(".m2/settings.xml", maven_settings(&homes.users)));
    }
    if let Ok(properties) = fs::read_to_string(homes.users.join(".gradle/gradle.properties")) {
        files.extend(gradle_proxy(&properties).map(|proxy| text(".gradle/gradle.properties", proxy)));
    }
    for downloads in [".m2/wrapper/dists", ".gradle/wrapper/dists"] {
        let unpacked = inside(homes.users.join(downloads)).flat_map(inside).flat_map(inside);
        // A wrapper takes a lock beside what it has unpacked, so the folders above are the private home's own.
        for target in unpacked.filter(|path| path.extension().is_none_or(|end| end != "lck" && end != "part")) {
            let Ok(path) = target.strip_prefix(&homes.users).map(Path::to_owned) else { continue };
            files.push(HomeFile::Link { path, target });
        }
    }
    files
}

/// The options with which the user has Java trust a private certificate authority. A store needs no password to be read.
pub(super) fn trust_options() -> Vec<String> {
    let values: Vec<_> = OPTION_VARIABLES.iter().filter_map(|name| std::env::var(name).ok()).collect();
    let options = values.iter().flat_map(|value| value.split_whitespace());
    let wanted = [TRUST_STORE, "-Djavax.net.ssl.trustStoreType="];
    options.filter(|option| wanted.iter().any(|start| option.starts_with(start))).map(Into::into).collect()
}

fn inside(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Before 3.9, Maven can read a second local repository only as a remote one.
fn maven_settings(home: &Path) -> String {
    let text = fs::read_to_string(home.join(".m2/settings.xml")).unwrap_or_default();
    let document = Document::parse(&text).ok();
    let all = |name: &'static str| {
        document.iter().flat_map(|document| document.descendants()).filter(move |node| node.has_tag_name(name))
    };
    let source = |node: Node<'_, '_>| without_login(&text[node.range()]).to_string();
    let value = |node: Node<'_, '_>, name: &str| {
        let child = node.children().find(|child| child.has_tag_name(name));
        child.and_then(|child| child.text()).unwrap_or_default().trim().to_owned()
    };

    let mirrors: String = all("mirror").map(source).collect();
    let mirrors = mirrors.replace("</mirrorOf>", &format!(",!{LENT}</mirrorOf>"));
    let mut profiles = String::new();
    for profile in all("profile") {
        let kept = ["id", "activation", "repositories", "pluginRepositories"];
        let parts = profile.children().filter(|child| kept.contains(&child.tag_name().name()));
        profiles += &format!("<profile>{}</profile>\n", parts.map(source).collect::<String>());
    }
    let mut active: String = all("activeProfile").map(source).collect();
    if let Ok(url) = url::Url::from_directory_path(home.join(".m2/repository")) {
        let url = url.as_str().replace('&', "&amp;");
        let repository = format!(
            "<id>{LENT}</id><url>{url}</url><releases><checksumPolicy>ignore</checksumPolicy></releases>\
             <snapshots><checksumPolicy>ignore</checksumPolicy></snapshots>"
        );
        profiles += &format!(
            "<profile><id>{LENT}</id><repositories><repository>{repository}</repository></repositories>\
             <pluginRepositories><pluginRepository>{repository}</pluginRepository></pluginRepositories></profile>\n"
        );
        active += &format!("<activeProfile>{LENT}</activeProfile>");
    }
    // Set-up's own proxy reads this line, and goes through the user's.
    let proxy = all("proxy").find(|proxy| value(*proxy, "active") != "false");
    let proxy = proxy.map(|proxy| format!("<!-- proxy http://{}:{} -->\n", value(proxy, "host"), value(proxy, "port")));
    format!(
        "<settings>\n{}<mirrors>\n{mirrors}\n</mirrors>\n<profiles>\n{profiles}</profiles>\n\
         <activeProfiles>{active}</activeProfiles>\n</settings>\n",
        proxy.unwrap_or_default()
    )
}

/// As a setting that Gradle passes over, and set-up's own proxy reads.
fn gradle_proxy(properties: &str) -> Option<String> {
    let value = |name: &str| {
        let mut settings = properties.lines().filter_map(|line| line.split_once('='));
        settings.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    let host = value("systemProp.https.proxyHost")?;
    Some(format!("proxy=http://{host}:{}\n", value("systemProp.https.proxyPort").unwrap_or("443")))
}
