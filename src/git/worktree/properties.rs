//! Random changes to a checkout, after which stamps and the watcher must agree with git when it reads every file.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use ignore::WalkBuilder;

use super::{Snapshot, Worktree};
use crate::git::ignored::ignored;
use crate::git::program::{Git, fields};
use crate::git::scope::Scope;
use crate::git::stray_files::left_out;
use crate::git::{Entry, Mode, Repo, Store, TreeListing, remove};
use crate::process::Process;
use crate::types::fuzz::rounds;
use crate::types::{Cancel, TreeId};

/// They sort around the slash, and one is a stray file.
const NAMES: [&str; 10] = ["a", "a.b", "a-b", "a0", "b c", "é", "x.log", "build", "__pycache__", ":(top)*"];
const RULES: [&str; 4] = ["*.log\n", "build/\n*.log\n!a/x.log\n", "", "/a0\n"];
const MMAP: &str =
    "import mmap, sys; file = open(sys.argv[1], 'r+b'); mmap.mmap(file.fileno(), 0)[0] = int(sys.argv[2])";

struct Checkout {
    worktree: Worktree,
    store: Arc<Store>,
    base: TreeId,
    folder: tempfile::TempDir,
}

impl Checkout {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("user");
        for path in ["a/a", "a/b c/é", "a.b", "build/a", "é/a0/a", "é/a0/x.log"] {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), path).unwrap();
        }
        fs::write(root.join(".gitignore"), RULES[1]).unwrap();
        let git = Git::new(&root, &Cancel::default());
        git.bytes(&["init", "--quiet"]).unwrap();
        git.bytes(&["add", "--all", "--force"]).unwrap();
        let base = TreeId::new(git.text(&["write-tree"]).unwrap());
        let repo = Repo::discover(&root, &Cancel::default()).unwrap();
        let store = Arc::new(Store::open(repo, &folder.path().join("objects")).unwrap());
        let worktree = Worktree::open(&store, folder.path().join("work"), &Cancel::default()).unwrap();
        worktree.reset(&base, &[]).unwrap();
        Self { worktree, store, base, folder }
    }

    /// As the next run finds it.
    fn reopened(self) -> Self {
        let dir = self.worktree.dir.clone();
        drop(self.worktree);
        let worktree = Worktree::open(&self.store, dir, &Cancel::default()).unwrap();
        assert!(worktree.state().is_some(), "the stamps were not kept");
        Self { worktree, ..self }
    }

    fn watch(&self) {
        self.worktree.state().as_mut().unwrap().watch().unwrap();
    }

    fn is_sure(&self) -> bool {
        self.worktree.state().as_mut().unwrap().is_sure()
    }

    /// Git with an index of `tree` that has no times, so that it reads every file.
    fn thorough_git(&self, tree: &TreeId) -> Git {
        let index = self.folder.path().join("thorough");
        remove(&index).unwrap();
        let git = self.worktree.git.clone().env("GIT_INDEX_FILE", index);
        git.bytes(&["read-tree", tree]).unwrap();
        git
    }

    fn full_snapshot(&self, from: &TreeId) -> TreeId {
        let git = self.thorough_git(from);
        let new = Scope::Everything
            .run(&git, ["ls-files", "-z", "--others"].map(String::from).into_iter().chain(left_out(&[])));
        git.bytes(&["add", "--update"]).unwrap();
        git.feed(&["update-index", "--add", "--replace", "-z", "--stdin"], new.unwrap()).unwrap();
        TreeId::new(git.text(&["write-tree"]).unwrap())
    }

    fn assert_snapshot_is_full(&self, about: &str) -> TreeId {
        let before = self.worktree.tree().unwrap();
        let tree = match self.worktree.snapshot().unwrap() {
            Snapshot::Tree(tree) => tree,
            Snapshot::Unchanged => before.clone(),
            Snapshot::Unfit(why) => panic!("{about}: {why}"),
        };
        let full = self.full_snapshot(&before);
        assert_eq!(self.store.changes(&tree, &full).unwrap(), [], "{about}");
        assert_eq!(tree, full, "{about}");
        tree
    }

    fn paths(&self) -> Vec<PathBuf> {
        let all = WalkBuilder::new(&self.worktree.dir).standard_filters(false).sort_by_file_name(Ord::cmp).build();
        all.map(|entry| entry.unwrap().into_path()).collect()
    }

    /// Many of them fail, as a write to a folder does, and that is one more way to change nothing.
    fn change(&self, rng: &mut Rng) -> u8 {
        let paths = self.paths();
        let (folders, files): (Vec<_>, Vec<_>) = paths.iter().partition(|path| !path.is_symlink() && path.is_dir());
        let plain: Vec<_> = files.iter().filter(|path| !path.is_symlink()).collect();
        let new = folders[rng.usize(..folders.len())].join(NAMES[rng.usize(..NAMES.len())]);
        let (Some(file), Some(any)) = (rng.choice(plain), rng.choice(&paths[1..])) else {
            let _ = fs::write(new, "first");
            return 0;
        };
        let text = rng.u32(..).to_string();
        let kind = rng.u8(1..=15);
        let _ = match kind {
            1 => remove(&new).and_then(|()| fs::write(new, text)),
            2 => append(file, &text),
            3 => edit_unnoticeably(file, rng.u8(..)),
            4 => File::options().write(true).open(file).and_then(|file| file.set_len(0)),
            5 => fs::set_permissions(file, Permissions::from_mode([0o644, 0o755, 0o602][rng.usize(..3)])),
            6 => fs::rename(any, new),
            7 => remove(any),
            8 => remove(&new).and_then(|()| fs::create_dir(&new)).and_then(|()| fs::write(new.join("a"), text)),
            9 => remove(any).and_then(|()| symlink(NAMES[rng.usize(..NAMES.len())], any)),
            10 => fs::rename(any, &new).and_then(|()| symlink(&new, any)),
            11 => fs::hard_link(file, &new).and_then(|()| append(&new, &text)),
            12 => fs::hard_link(file, &new).and_then(|()| append(&new, &text)).and_then(|()| fs::remove_file(new)),
            13 => swap(any, &paths[rng.usize(1..paths.len())], &self.worktree.dir.join("aside")),
            14 => remove(&new.with_file_name(".gitignore"))
                .and_then(|()| fs::write(new.with_file_name(".gitignore"), RULES[rng.usize(..RULES.len())])),
            _ => {
                write_through_a_mapping(file, rng.u8(..));
                Ok(())
            }
        };
        kind
    }
}

fn append(file: &Path, text: &str) -> std::io::Result<()> {
    if file.is_symlink() { Ok(()) } else { File::options().append(true).open(file)?.write_all(text.as_bytes()) }
}

/// The size and the modification time stay.
fn edit_unnoticeably(path: &Path, byte: u8) -> std::io::Result<()> {
    let found = path.metadata()?;
    let mut file = File::options().write(true).open(path)?;
    file.write_all(&vec![byte; found.len() as usize])?;
    file.set_modified(found.modified()?)
}

fn swap(one: &Path, other: &Path, aside: &Path) -> std::io::Result<()> {
    fs::rename(one, aside).and_then(|()| fs::rename(other, one)).and_then(|()| fs::rename(aside, other))
}

fn write_through_a_mapping(file: &Path, byte: u8) {
    if file.metadata().unwrap().len() > 0 {
        let python = Process::new("python3").args(["-S", "-c", MMAP]).args([file]).args([byte.to_string()]);
        assert!(python.run(&Cancel::default()).unwrap().succeeded());
    }
}

/// Linux folds an event into the one before it only if they are alike.
fn overflow_the_watcher(dir: &Path) {
    let most = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").map_or(0, |it| it.trim().parse().unwrap());
    let mut files = ["one.log", "other.log"].map(|name| File::create(dir.join(name)).unwrap());
    (0..=most).for_each(|number: usize| files[number % 2].write_all(b".").unwrap());
}

#[test]
fn property_the_fast_snapshot_is_gits_full_one() {
    let mut kinds = BTreeSet::new();
    let mut taken_on_the_watchers_word = 0;
    for (seed, mut rng) in rounds(6) {
        let mut checkout = Checkout::new();
        let mut trees = vec![checkout.base.clone()];
        for step in 0..30 {
            if rng.u8(..4) > 0 {
                checkout.watch();
            }
            if rng.u8(..15) == 0 {
                overflow_the_watcher(&checkout.worktree.dir);
                kinds.insert(16);
            }
            let changes: Vec<_> = (0..rng.usize(1..4)).map(|_| checkout.change(&mut rng)).collect();
            let about = format!("seed {seed}, step {step}, changes {changes:?}");
            kinds.extend(changes);
            taken_on_the_watchers_word += usize::from(checkout.is_sure());
            let earlier = trees[rng.usize(..trees.len())].clone();
            match rng.u8(..10) {
                0 => checkout = checkout.reopened(),
                1 => {
                    checkout.worktree.reset(&earlier, &[]).unwrap();
                    let git = checkout.thorough_git(&earlier);
                    for file in checkout.paths().iter().map(|path| path.symlink_metadata().unwrap()) {
                        let is_as_git_makes_it = file.nlink() == 1 && file.mode() & 0o777 != 0o602;
                        assert!(!file.is_file() || is_as_git_makes_it, "{about}");
                    }
                    assert_eq!(checkout.worktree.git.text(&["diff-files"]).unwrap(), "", "{about}");
                    assert_eq!(
                        git.text(&["ls-files", "--modified", "--others", "--directory"]).unwrap(),
                        "",
                        "{about}"
                    );
                    let staged = checkout.worktree.git.text(&["diff-index", "--cached", &earlier]).unwrap();
                    assert_eq!(staged, "", "{about}");
                    continue;
                }
                2 => {
                    checkout.worktree.restore(&earlier).unwrap();
                    assert_eq!(
                        checkout.thorough_git(&earlier).text(&["ls-files", "--modified"]).unwrap(),
                        "",
                        "{about}"
                    );
                }
                _ => {}
            }
            let tree = checkout.assert_snapshot_is_full(&about);
            // A folder that holds only ignored files may be given as a whole, or file by file.
            let files_under = |paths: Vec<String>| {
                let is_under =
                    |file: &PathBuf| paths.iter().any(|path| file.starts_with(checkout.worktree.dir.join(path)));
                Vec::from_iter(
                    checkout.paths().into_iter().filter(|it| (it.is_symlink() || !it.is_dir()) && is_under(it)),
                )
            };
            let all = ignored(&checkout.thorough_git(&tree), &Scope::Everything).unwrap();
            assert_eq!(files_under(checkout.worktree.ignored_at_the_snapshot().unwrap()), files_under(all), "{about}");
            assert_eq!(*checkout.worktree.files().unwrap(), checkout.store.list(&["-r", &tree]).unwrap(), "{about}");
            trees.push(tree);
        }
    }
    assert!((1..=16).all(|kind| kinds.contains(&kind)), "only these kinds of change were made: {kinds:?}");
    assert!(!cfg!(target_os = "linux") || taken_on_the_watchers_word >= 20, "{taken_on_the_watchers_word}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_watcher_is_believed_only_where_it_cannot_have_missed_a_write() {
    let checkout = Checkout::new();
    let dir = &checkout.worktree.dir;
    for (line, is_believed) in [
        ("cat a.b", true),
        ("echo 1 >> a.b", true),
        ("sed -i s/1/2/ a.b", true),
        ("echo new > a/new; mv a/a a/moved; chmod +x a.b; ln -s a.b link", true),
        ("ln a.b x; echo 3 >> x; rm x", false),
        ("ln a.b x; exec 3>> x; rm x; echo 4 >&3; : > x; exec 3>&-", false),
        ("ln a.b y; echo 5 >> y; echo other > z; mv z y", false),
        ("mkdir d; ln a.b d/x; echo 6 >> d/x; rm d/x", false),
        ("echo later > d/x", true),
        ("mv a a1", false),
        ("echo 7 >> 'a1/b c/é'", true),
        ("ln a.b build/x; echo 8 >> build/x", false),
        ("echo 9 >> build/x; rm build/x", false),
    ] {
        checkout.watch();
        assert!(Process::new("sh").args(["-ec", line]).dir(dir).run(&Cancel::default()).unwrap().succeeded());
        assert_eq!(checkout.is_sure(), is_believed, "{line}");
        checkout.assert_snapshot_is_full(line);
    }
    checkout.watch();
    overflow_the_watcher(dir);
    append(&dir.join("a.b"), "after the burst").unwrap();
    assert!(!checkout.is_sure());
    checkout.assert_snapshot_is_full("a burst");
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf_8_is_left_to_git() {
    use std::os::unix::ffi::OsStrExt;
    let checkout = Checkout::new();
    let dir = &checkout.worktree.dir;
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9");
    fs::create_dir(dir.join("new")).unwrap();
    for file in [dir.join("new").join(name), dir.join(name), dir.join("a.b")] {
        fs::write(&file, "one").unwrap();
        let tree = checkout.assert_snapshot_is_full("a new file");
        checkout.worktree.reset(&checkout.base, &[]).unwrap();
        assert_eq!(checkout.thorough_git(&checkout.base).text(&["ls-files", "--modified", "--others"]).unwrap(), "");
        checkout.worktree.reset(&tree, &[]).unwrap();
        assert_eq!(fs::read(file).unwrap(), b"one");
    }
}

#[test]
fn property_a_tree_is_edited_as_an_index_would_be() {
    let Checkout { store, base, folder: _folder, .. } = Checkout::new();
    let id = store.write_blob(b"text").unwrap();
    for (seed, mut rng) in rounds(4) {
        let mut tree = base.clone();
        for _ in 0..10 {
            let edit = |_| {
                let path = Vec::from_iter((0..rng.usize(1..4)).map(|_| NAMES[rng.usize(..4)])).join("/");
                let mode = Mode::ALL[rng.usize(..4)];
                let id = if mode == Mode::Submodule { "1".repeat(id.len()) } else { id.clone() };
                (path, if rng.bool() { Some(Entry { mode, id }) } else { None })
            };
            let edits: Vec<_> = (0..6).map(edit).collect();
            let entries = edits.iter().map(|(path, it)| (path.as_str(), it.as_ref()));
            let update = |git: &Git| git.update_index(entries, id.len());
            let expected = store.derive(&tree, update).unwrap();
            let before = tree;
            tree = store.with_entries(&before, &edits).unwrap();
            let changed: String = store.changes(&before, &tree).unwrap().into_iter().map(|it| it.path + "\0").collect();
            assert_eq!(changed, store.git.text(&["diff-tree", "-r", "-z", "--name-only", &before, &tree]).unwrap());
            assert_eq!(tree, expected, "seed {seed}: {edits:?}");

            let listing = store.listing(&tree).unwrap();
            assert_eq!(*listing, store.list(&["-r", &tree]).unwrap(), "seed {seed}");
            assert_eq!(TreeListing::from_text(&listing.to_text(), id.len()).as_ref(), Some(&*listing), "seed {seed}");
            let folders = store.git.bytes(&["ls-tree", "-r", "-d", "-z", "--name-only", "--full-tree", &tree]).unwrap();
            let folders = fields(&folders).map(|path| str::from_utf8(path).unwrap());
            let folders = Vec::from_iter([""].into_iter().chain(folders.filter(|path| listing.find(path).is_none())));
            assert_eq!(listing.folders(), folders, "seed {seed}");
        }
    }
}

#[test]
fn a_mode_that_git_does_not_see_is_gone_after_a_reset_even_in_the_next_run() {
    let mut checkout = Checkout::new();
    let file = checkout.worktree.dir.join("a.b");
    let usual = file.metadata().unwrap().mode();
    for is_next_run in [false, true] {
        fs::set_permissions(&file, Permissions::from_mode(0o400)).unwrap();
        assert!(matches!(checkout.worktree.snapshot().unwrap(), Snapshot::Unchanged));
        if is_next_run {
            checkout = checkout.reopened();
        }
        checkout.worktree.reset(&checkout.base, &[]).unwrap();
        assert_eq!(file.metadata().unwrap().mode(), usual);
    }
}
