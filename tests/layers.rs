//! Imports point one way.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{TokenStream, TokenTree};

/// The modules of `src/`, from the bottom up.
const LAYERS: [&str; 12] = [
    "codegen",
    "item",
    "store",
    "runtime",
    "device",
    "raw",
    "buffer",
    "op",
    "iterator",
    "algorithm",
    "kernel",
    "interop",
];

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then_some(path)),
    }
}

fn tokens(file: &Path) -> TokenStream {
    fs::read_to_string(file).unwrap().parse().unwrap()
}

/// The names that follow `root::` anywhere in `code`: `a` and `c` for `root::{a::b, c}`.
fn names_after(root: &str, code: TokenStream) -> BTreeSet<String> {
    let is = |token: &TokenTree, text: &str| token.to_string() == text;
    let (code, mut names) = (Vec::from_iter(code), BTreeSet::new());
    for (at, token) in code.iter().enumerate() {
        match (token, code.get(at + 1), code.get(at + 3)) {
            // In a file's own tests, `super` is that file.
            (TokenTree::Group(_), ..)
                if root == "super" && at > 0 && is(&code[at - 1], "tests") => {}
            (TokenTree::Group(group), ..) => names.extend(names_after(root, group.stream())),
            (_, Some(colon), Some(next)) if is(token, root) && is(colon, ":") => {
                let list = match next {
                    TokenTree::Group(list) => Vec::from_iter(list.stream()),
                    name => vec![name.clone()],
                };
                let firsts = list.split(|token| is(token, ",")).filter_map(<[_]>::first);
                names.extend(firsts.map(ToString::to_string));
            }
            _ => {}
        }
    }
    names
}

#[test]
fn each_module_imports_only_from_those_below_it() {
    let root = fs::read_to_string(folder("src/lib.rs")).unwrap();
    // The layer of a module, or of a name that the root exports.
    let layer_of = |name: &str| {
        let has_name = |text: &str| text.split(|c: char| !c.is_alphanumeric()).any(|it| it == name);
        let exports = |layer| {
            root.split(&format!("pub use {layer}::"))
                .skip(1)
                .any(|rest| has_name(rest.split(';').next().unwrap()))
        };
        LAYERS.iter().position(|&layer| layer == name).or_else(|| LAYERS.iter().position(exports))
    };
    for (level, layer) in LAYERS.iter().enumerate() {
        for file in rust_files(folder("src").join(layer)) {
            for name in names_after("crate", tokens(&file)) {
                assert!(!["iter", "prelude"].contains(&&*name), "{file:?} imports a facade");
                assert!(layer_of(&name).is_none_or(|it| it <= level), "{file:?} imports {name}");
            }
        }
    }
    assert_eq!((layer_of("DeviceVec"), layer_of("Error")), (layer_of("buffer"), None));
}

#[test]
fn the_backends_files_import_each_other_in_no_circle() {
    for (path, parent, root) in
        [("backend-cpu/src/sim", "mod", "super"), ("backend-hip/src", "lib", "crate")]
    {
        let files = fs::read_dir(folder(path)).unwrap().map(|entry| entry.unwrap().path());
        let files = Vec::from_iter(files.filter(|file| file.is_file()));
        let stem = |file: &PathBuf| file.file_stem().unwrap().to_string_lossy().into_owned();
        let mut imports = BTreeMap::from_iter(
            files.iter().map(|file| (stem(file), names_after(root, tokens(file)))),
        );
        imports.remove(parent);
        for (file, names) in &imports {
            let is_module =
                |name: &String| imports.contains_key(name) || folder(path).join(name).is_dir();
            assert!(names.iter().all(is_module), "{path}/{file}.rs imports from its parent");
        }
        // What is left when the files that import nothing have been taken away, in turn, is a circle.
        while let Some((leaf, _)) =
            imports.iter().find(|(_, names)| names.iter().all(|name| !imports.contains_key(name)))
        {
            imports.remove(&leaf.clone());
        }
        assert!(imports.is_empty(), "in {path}: {imports:?}");
    }
}
