//! Prints the public items in a file of rustdoc's JSON, less those that the others imply.

use std::collections::HashSet;

/// Auto traits that nobody relies on, and the library's own plumbing.
const UNLISTED: [&str; 6] =
    ["::Freeze for", "Unpin for", "UnwindSafe for", "::Param for", "::Value for", "::Capture for"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args_os().nth(1).ok_or("usage: anywarp-api FILE.json")?;
    let api = public_api::Builder::from_rustdoc_json(file).omit_blanket_impls(true).build()?;
    let ids = |is: fn(&str) -> bool| -> HashSet<_> {
        api.items().filter(|item| is(&item.to_string())).map(|item| item.id()).collect()
    };
    let modules = ids(|line| line.starts_with("pub mod "));
    let trait_impls = ids(|line| !line.starts_with("pub ") && line.contains(" for "));

    // An item with several paths has its members listed once, and not under the prelude.
    let (prelude, mut items) = ("::prelude::", Vec::from_iter(api.items()));
    items.sort_by_cached_key(|item| item.to_string().contains(prelude));
    let mut seen = HashSet::new();
    for item in items {
        let line = item.to_string();
        let is_in = |parents: &HashSet<_>| item.parent_id().is_some_and(|id| parents.contains(&id));
        let is_repeat = !is_in(&modules) && !seen.insert((item.id(), item.parent_id()));
        let is_implied = is_in(&trait_impls) && !line.starts_with("pub type ");
        if !is_repeat && !is_implied && !UNLISTED.iter().any(|words| line.contains(words)) {
            println!("{line}");
        }
    }
    Ok(())
}
