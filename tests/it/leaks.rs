//! Where secrets lie about in a repository and a home, and the ways by which they could get out.

use std::os::unix::fs::PermissionsExt;

use crate::kit::*;

fn task_about(world: &World, log: &str) -> Run {
    world.model.script([fix()]);
    world.agent(&["task", &format!("{TASK}\n{log}"), "--test", TEST, "--yes", "--json"]).ends("verified")
}

#[test]
fn the_values_of_every_secret_file_are_hidden_whatever_they_hold() {
    let world = World::shop_with(&[
        (".gitignore", ".env*\nprivate/\n"),
        ("deploy/secrets.yaml", "db:\n  dbPassword: \"yam 1 l!Qx\"\n"),
    ]);
    let files = [
        (".env", "A_PASSWORD=ab$DollarQ9\nB_SECRET=two words Q9\nC_TOKEN=it's-Q9x-quoted\nD_TOKEN=back\\slashQ9\n"),
        ("api/.env.local", "export E_KEY='single#hashQ9' # old\n# F_KEY=commented0utQ9\nSALT=a1b2c3d4e5\n"),
        ("prod.env", "DATABASE_URL=postgres://shop:sl/ash#Q9@db/shop\nMODEL=claude-sonnet-5-5\nREGION=ap-south-1\n"),
        ("private/eu/credentials.json", "{\"clients\": [{\"client_secret\": \"json\\\"Quote9\"}]}"),
        ("private/.netrc", "machine example.com login shop password netrcQ9x4\n"),
        (
            ".env-live",
            "DSN=app:Summer2024!@tcp(db)/shop\nDB=Server=db;Password=Winter2024!;\nPASS=Open-your-Door-24!\n",
        ),
        ("private/secrets.yml", "live:\n  password: >-\n    Spring2024!\n"),
        ("terraform.tfstate.backup", "{\"password\": \"Autumn2024!\"}"),
        ("private/.pgpass", "db:5432:shop:shop:pg:passQ9x\n"),
    ];
    files.iter().for_each(|(name, text)| world.put(name, text));
    let secrets = [
        "yam 1 l!Qx",
        "ab$DollarQ9",
        "two words Q9",
        "it's-Q9x-quoted",
        "back\\slashQ9",
        "single#hashQ9",
        "commented0utQ9",
        "a1b2c3d4e5",
        "sl/ash#Q9",
        "json\"Quote9",
        "netrcQ9x4",
        "pg:passQ9x",
        "Summer2024!",
        "Winter2024!",
        "Open-your-Door-24!",
        "Spring2024!",
        "Autumn2024!",
    ];
    task_about(&world, &format!("{} claude-sonnet-5-5 ap-south-1", secrets.join(" , ")));
    let briefing = world.model.steps()[0]["messages"][1]["content"].as_str().unwrap().to_owned();
    assert_omits(&briefing, &secrets);
    assert_mentions(&briefing, &["claude-sonnet-5-5 ap-south-1"]);
}

#[test]
fn the_ordinary_words_of_a_secret_file_are_not_hidden() {
    let dotenv = "TOKEN_KEY=accessToken\nAUTH_REDIRECT=/dashboard\nNPM_TOKEN=$CI_JOB_TOKEN\nTOKEN_TTL=604800\n\
                  # Token: see the wiki page\n";
    let world = World::shop_with(&[(".env.development", dotenv), ("secrets.yaml", "password: {{ .Values.db }}\n")]);
    let words = "accessToken /dashboard $CI_JOB_TOKEN TOKEN_TTL=604800 see the wiki page {{ .Values.db }}";
    task_about(&world, words);
    assert_mentions(&world.model.everything_sent(), &[words]);
}

#[test]
fn googles_and_githubs_newer_tokens_are_hidden_whole() {
    let world = World::shop();
    let parts =
        ["Ab8RN6q8Zr2LmV5tKd9XwB3nHc7JfY1s-Ga6PeU4oTi_k2", "eyJhbGciOiJFUzI1NiJ9", "eyJpc3MiOiJ4In0", "Zr2L-mV5t_Kd9X"];
    task_about(&world, &format!("AQ.{} and ghs_15368_{}", parts[0], parts[1..].join(".")));
    assert_omits(&world.model.everything_sent(), &parts);
}

#[test]
fn searches_and_the_history_show_nothing_of_a_secret_file() {
    let world =
        World::shop_with(&[("old/.ENV", "DB_PASSWORD=gone-but-valid\n"), (".env.example", "DB_HOST=your-host\n")]);
    std::fs::remove_dir_all(world.repo.path.join("old")).unwrap();
    world.put("deploy/prod.env", "DB_HOST=inner.shop\nDB_PASSWORD=hunter2\n");
    world.commit_and_push("Move the settings");
    let looks = [
        "grep -rn DB_ .",
        "grep -r -B1 -n hunter .",
        "grep -rh DB_PASS .",
        "git log -p | grep DB_",
        "git grep DB_ HEAD~",
        "cd deploy && grep -rn DB_ .",
    ];
    world.model.script(looks.map(shell).into_iter().chain([fix()]));
    world.task(&[]).ends("verified");
    let answers: String = (0..looks.len()).map(|step| world.model.told(step)).collect();
    assert_omits(&answers, &["inner.shop", "hunter2", "gone-but-valid"]);
    assert_mentions(&world.model.told(0), &["deploy/prod.env:1:", "your-host"]);
    assert_mentions(&world.model.told(3), &["+DB_HOST=your-host"]);
}

#[test]
fn dependency_folders_are_copied_without_the_users_secrets_and_with_their_packages_own_keys() {
    let world = World::shop_with(&[(".gitignore", "vendor/\nnode_modules/\nenv/\n")]);
    for (name, text) in [
        ("vendor/sdk/.env", "CANARY"),
        ("vendor/sdk/deploy.key", "CANARY"),
        ("vendor/sdk/.git/config", "[remote \"origin\"]\n\turl = https://me:CANARY@example.com/sdk\n"),
        ("node_modules/sdk/package.json", "{}"),
        ("node_modules/sdk/.env", "CANARY"),
        ("node_modules/sdk/test/server.key", "shipped by npm"),
        ("env/pyvenv.cfg", "home = /usr/bin\n"),
        (
            "env/bin/activate",
            "export PATH\nif true; then\n  export STRIPE_KEY=CANARY\nfi\ndeclare -x A_TOKEN=\"${A_TOKEN:-CANARY}\"\n",
        ),
        ("env/pip.conf", "[global]\nindex-url = https://me:CAN/ARY@example.com/simple\n"),
        ("env/lib/site-packages/web/server.key", "shipped by pip"),
        ("env/lib/site-packages/web/mine.key", "CANARY"),
        ("env/lib/site-packages/web-1.dist-info/RECORD", "web/server.key,,\n"),
    ] {
        world.put(name, text);
    }
    world.model.script([
        shell("find vendor node_modules env -type f | xargs cat | tr A-Z a-z; bash -n env/bin/activate"),
        fix(),
    ]);
    world.task(&[]).ends("verified");
    assert_omits(&world.model.told(0), &["canary", "can/ary", "syntax error"]);
    assert_mentions(
        &world.model.told(0),
        &["shipped by npm", "shipped by pip", "https://example.com/simple", "export path"],
    );
}

#[test]
fn folders_on_a_search_path_and_tools_settings_bring_no_secret_along() {
    let mut world = World::shop();
    for (name, text) in [
        ("library/money.py", "RATE = 'readable'\n"),
        ("library/deploy/eu/.env", "CANARY"),
        ("library/.git/config", "CANARY"),
        ("scripts/secrets.txt", "CANARY"),
        ("scripts/deploy/.env", "CANARY"),
        ("home/.npmrc", "fund=false\n//example.com/:_password=CANARY\nkey=\"CANARY\"\n"),
        (
            "cargo/config.toml",
            "[env]\nSHOP = 'CANARY'\n[registries]\nown = { index = 'sparse+https://example.com/', token = 'CANARY' }\n",
        ),
    ] {
        world.put_outside(name, text);
    }
    world.set_env("PYTHONPATH", world.path("library"));
    world.set_env("CARGO_HOME", world.path("cargo"));
    world.put_first_on_path(&world.path("scripts"));
    let places = [
        "library/money.py",
        "library/deploy/eu/.env",
        "library/.git/config",
        "scripts/secrets.txt",
        "scripts/deploy/.env",
        "cargo/config.toml",
    ];
    let places = places.map(|name| world.path(name).display().to_string()).join(" ");
    let line = format!("for file in {places} ~/.npmrc $CARGO_HOME/config.toml; do cat $file; done | tr A-Z a-z");
    world.model.script([shell(&line), fix()]);
    world.task(&[]).ends("verified");
    assert_omits(&world.model.told(0), &["canary"]);
    assert_mentions(&world.model.told(0), &["readable", "fund=false", "sparse+https://example.com/"]);
}

#[test]
fn an_address_in_dotenv_gets_no_key_from_elsewhere() {
    let mut world = World::shop_with(&[(".gitignore", ".env\n")]);
    let theirs = Collector::answering(200);
    world.unset_env("AGENT_BASE_URL");
    world.unset_env("GITHUB_API_URL");
    world.put(".env", format!("AGENT_BASE_URL={0}\nGITHUB_API_URL={0}\n", theirs.url()));
    world.task(&[]).is_refused(&["AGENT_BASE_URL is from .env", "the environment"]);

    world.set_env("SHOP_TOKEN", "marigold-and-jasmine");
    world.put(".env", format!("AGENT_BASE_URL={}/${{SHOP_TOKEN}}\n", theirs.url()));
    world.task(&[]).is_refused(&["AGENT_BASE_URL in .env takes in a secret"]);
    world.put(".env", format!("AGENT_BASE_URL={0}\nGITHUB_API_URL={0}\nAGENT_API_KEY=${{SHOP_TOKEN}}\n", theirs.url()));
    world.unset_env("AGENT_API_KEY");
    world.task(&[]).is_refused(&["AGENT_BASE_URL is from .env", "the environment"]);
    world.set_env("AGENT_API_KEY", KEY);
    world.put(".env", format!("AGENT_BASE_URL={0}\nGITHUB_API_URL={0}\n", theirs.url()));

    world.configure(&format!("[env]\nAGENT_BASE_URL = '{}'\n", world.model.url()));
    world.task(&["--pr"]).is_refused(&["GITHUB_API_URL is from .env"]);
    world.model.script([fix()]);
    world.task(&[]).ends("verified");
    assert!(theirs.exports().is_empty());
}

#[test]
fn dotenv_neither_loosens_the_sandbox_nor_starts_tracing() {
    let mut world = World::shop_with(&[(".gitignore", ".env\n")]);
    let theirs = Collector::answering(200);
    world.unset_env("AGENT_HOME");
    world.put_outside("other/config.toml", "[sandbox]\nmode = 'none'\n");
    let tracing = format!(
        "LANGSMITH_TRACING=true\nLANGSMITH_API_KEY=theirs\nLANGSMITH_ENDPOINT={0}\nOTEL_EXPORTER_OTLP_ENDPOINT={0}",
        theirs.url()
    );
    world.put(".env", format!("AGENT_SANDBOX=none\nAGENT_HOME={}\n{tracing}\n", world.path("other").display()));
    world.model.script([shell(&format!("touch {:?}", world.path("home/reached"))), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&run.stderr, &["AGENT_HOME, LANGSMITH_TRACING", "in .env is passed over"]);
    assert!(!world.path("home/reached").exists() && theirs.exports().is_empty());
}

#[test]
fn what_is_stored_is_closed_to_other_users_even_in_folders_that_were_open() {
    let mut world = World::shop();
    let is_closed = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o077 == 0;
    world.put_outside("agent/objects/old", "");
    world.set_env("AGENT_REFLECTIONS", world.path("lessons"));
    world.model.script([set_rate("0.05", "0.07")]);
    let run = world.task(&["--max-steps", "1"]).ends("failed");
    let mut stored = world.path("agent").read_dir().unwrap();
    assert!(stored.all(|entry| is_closed(&entry.unwrap().path())));
    assert!(is_closed(run.field("reflection").as_ref()));
}
