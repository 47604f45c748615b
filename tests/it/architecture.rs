//! The source keeps to the layers that `docs/architecture.md` gives.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use syn::UseTree;
use syn::visit::{self, Visit};

#[test]
fn a_module_uses_only_the_rows_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let layers: BTreeMap<&str, usize> =
        rows.enumerate().flat_map(|(row, names)| names.split('`').step_by(2).map(move |name| (name, row))).collect();
    let import = Regex::new(r"crate::(\{[^}]*\}|\w+)").unwrap();

    for file in ignore::Walk::new(root.join("src")).map(Result::unwrap) {
        let path = file.path().strip_prefix(root.join("src")).unwrap();
        if path.extension().is_none_or(|kind| kind != "rs") || ["lib.rs", "main.rs"].map(Path::new).contains(&path) {
            continue;
        }
        let module = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let row = layers.get(module).unwrap_or_else(|| panic!("docs/architecture.md does not list `{module}`"));
        for found in import.captures_iter(&fs::read_to_string(file.path()).unwrap()) {
            for used in found[1].split(|c: char| !c.is_alphanumeric()).filter(|used| *used != module) {
                assert!(layers.get(used).is_none_or(|other| other < row), "{} uses `{used}`", path.display());
            }
        }
    }
}

/// A module's path from the crate's root.
type Module = Vec<String>;

/// The paths that a file names, outside its tests.
#[derive(Default)]
struct Imports {
    paths: Vec<Vec<String>>,
    /// What each name that `use` brings in stands for.
    names: BTreeMap<String, Vec<String>>,
    children: Vec<String>,
}

impl Imports {
    fn add_use(&mut self, mut path: Vec<String>, tree: &UseTree) {
        match tree {
            UseTree::Path(step) => self.add_use([path, vec![step.ident.to_string()]].concat(), &step.tree),
            UseTree::Group(group) => group.items.iter().for_each(|item| self.add_use(path.clone(), item)),
            UseTree::Glob(_) => self.paths.push(path),
            UseTree::Name(syn::UseName { ident: name @ ident })
            | UseTree::Rename(syn::UseRename { ident, rename: name, .. }) => {
                path.push(ident.to_string());
                self.names.insert(name.to_string(), path.clone());
                self.paths.push(path);
            }
        }
    }
}

impl Visit<'_> for Imports {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        let is_for_tests = |attribute: &syn::Attribute| {
            attribute.meta.require_list().is_ok_and(|list| list.tokens.to_string() == "test")
        };
        if module.content.is_none() && !module.attrs.iter().any(is_for_tests) {
            self.children.push(module.ident.to_string());
        }
    }

    /// `pub(in path)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

fn read_modules(src: &Path, module: Module, all: &mut BTreeMap<Module, Imports>) {
    let place = src.join(module.join("/"));
    let files = [place.join("mod.rs"), place.join("lib.rs"), place.with_extension("rs")];
    let text = files.iter().find_map(|file| fs::read_to_string(file).ok()).unwrap();
    let mut imports = Imports::default();
    imports.visit_file(&syn::parse_file(&text).unwrap());
    for child in &imports.children {
        read_modules(src, [&module[..], std::slice::from_ref(child)].concat(), all);
    }
    all.insert(module, imports);
}

/// The module that defines what `path` names in `module`, through any re-exports. For another crate's, `module` itself.
fn definer(all: &BTreeMap<Module, Imports>, mut module: Module, path: &[String]) -> Module {
    for name in path {
        let here = &all[&module];
        match name.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if here.children.contains(name) => module.push(name.clone()),
            _ => {
                return match here.names.get(name) {
                    Some(original) if original[0] != *name => definer(all, module, original),
                    _ => module,
                };
            }
        }
    }
    module
}

/// Each import between siblings that lies on a circle, as `folder: importer -> imported`.
fn circles(src: &Path) -> Vec<String> {
    let mut all = BTreeMap::new();
    read_modules(src, Module::new(), &mut all);
    let mut edges = BTreeSet::new();
    for (module, imports) in &all {
        for other in imports.paths.iter().map(|path| definer(&all, module.clone(), path)) {
            let shared = module.iter().zip(&other).take_while(|(a, b)| a == b).count();
            let sibling = |module: &Module| module.get(shared).cloned().unwrap_or("mod".into());
            if other != *module {
                edges.insert((module[..shared].join("/"), sibling(module), sibling(&other)));
            }
        }
    }
    let leads_back = |(folder, from, to): &&(String, String, String)| {
        let mut reached = vec![to];
        while let Some((_, _, next)) =
            edges.iter().find(|edge| edge.0 == *folder && reached.contains(&&edge.1) && !reached.contains(&&edge.2))
        {
            reached.push(next);
        }
        reached.contains(&from)
    };
    edges.iter().filter(leads_back).map(|(folder, from, to)| format!("{folder}: {from} -> {to}")).collect()
}

#[test]
fn no_files_of_a_folder_import_each_other_in_a_circle() {
    let found = circles(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_circle_is_found_through_re_exports_and_subfolders_but_not_through_tests() {
    let src = tempfile::tempdir().unwrap();
    fs::create_dir_all(src.path().join("shop/till")).unwrap();
    for (file, text) in [
        ("lib.rs", "mod shop;"),
        ("shop/mod.rs", "mod cart; mod order; mod tax; mod till; use cart::Cart; const RATE: u8 = 1; use tax::Tax;"),
        ("shop/cart.rs", "use super::order::{self, Order}; #[cfg(test)] mod tests { use crate::shop::RATE; }"),
        ("shop/order.rs", "fn pay() { crate::shop::till::open() }"),
        ("shop/till/mod.rs", "mod drawer; pub(in crate::shop) struct Till;"),
        ("shop/till/drawer.rs", "use crate::shop::Cart as Basket;"),
        ("shop/tax.rs", "use super::RATE;"),
    ] {
        fs::write(src.path().join(file), text).unwrap();
    }
    let expected = ["cart -> order", "mod -> tax", "order -> till", "tax -> mod", "till -> cart"];
    assert_eq!(circles(src.path()), expected.map(|edge| format!("shop: {edge}")));
}
