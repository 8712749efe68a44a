//! `anywarp cache`.

use std::io::Write;

use anywarp::deploy::Cache;

use crate::{Result, note, size};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Action {
    /// Print its folder, contents and limit
    Show,
    /// Remove every entry, and no other file
    Clear,
}

pub fn run(out: &mut dyn Write, action: Action) -> Result {
    let cache = Cache::from_env()?
        .ok_or("there is no cache, since this user has no home folder: set ANYWARP_CACHE_DIR")?;
    let (folder, usage) = (cache.folder().display(), cache.disk_use()?);
    match action {
        Action::Show => {
            writeln!(out, "folder   {folder}")?;
            writeln!(out, "entries  {}", usage.entries)?;
            writeln!(out, "size     {} of at most {}", size(usage.bytes), size(cache.limit()))?;
            if let Err(why) = cache.check_private() {
                note(format_args!("warning: {why}"));
            }
        }
        Action::Clear => {
            cache.clear()?;
            writeln!(out, "cleared {} from {folder}", size(usage.bytes))?;
        }
    }
    Ok(())
}
