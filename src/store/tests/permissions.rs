//! Links, modes, owners and special files.

use std::{
    fs,
    os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink},
    process::Command,
};

use anywarp_core::ErrorKind;
use rstest::rstest;
use tempfile::tempdir;

use super::*;
use crate::store::recorder::add_to_file;

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn make_pipe(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

type Writer = fn(&Path) -> Result<()>;
const RECORD: Writer = |path| add_to_file(path, &request("a"));
const SAVE_RECORDING: Writer = |path| recording_of(&[request("a")]).save(path);
const SAVE_BUNDLE: Writer = |path| bundle_of(&[request("a")], "sm_90").save(path);

#[rstest]
fn writing_follows_links_and_keeps_the_mode(
    #[values(RECORD, SAVE_RECORDING, SAVE_BUNDLE)] write: Writer,
) {
    let folder = tempdir().unwrap();
    let [real, near, far] = ["sub/real", "sub/near", "far"].map(|name| folder.path().join(name));
    fs::create_dir(folder.path().join("sub")).unwrap();
    symlink("real", &near).unwrap();
    symlink("sub/near", &far).unwrap();
    // The first write makes the file that the links lead to.
    write(&far).unwrap();
    let written = fs::read(&real).unwrap();
    for mode in [0o600, 0o664] {
        fs::write(&real, "").unwrap();
        set_mode(&real, mode);
        write(&far).unwrap();
        assert!(near.is_symlink() && far.is_symlink());
        assert_eq!(fs::metadata(&real).unwrap().mode() & 0o777, mode);
        assert_eq!(fs::read(&real).unwrap(), written);
    }
}

#[rstest]
fn writing_refuses_what_is_no_regular_file(
    #[values(RECORD, SAVE_RECORDING, SAVE_BUNDLE)] write: Writer,
) {
    let folder = tempdir().unwrap();
    let paths = ["pipe", "link", "loop", "folder"].map(|name| folder.path().join(name));
    make_pipe(&paths[0]);
    symlink("pipe", &paths[1]).unwrap();
    symlink("loop", &paths[2]).unwrap();
    fs::create_dir(&paths[3]).unwrap();
    for path in &paths {
        assert_eq!(write(path).unwrap_err().kind(), ErrorKind::File);
    }
    assert!(fs::metadata(&paths[1]).unwrap().file_type().is_fifo());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), paths.len());
}

#[test]
fn a_file_with_the_name_of_the_lock_is_left_as_it_was() {
    let folder = tempdir().unwrap();
    let [path, lock] = ["app", "app.lock"].map(|name| folder.path().join(name));
    fs::write(&lock, "the user's").unwrap();
    RECORD(&path).unwrap();
    assert_eq!(fs::read(&lock).unwrap(), b"the user's");

    fs::remove_file(&lock).unwrap();
    make_pipe(&lock);
    assert!(RECORD(&path).unwrap_err().to_string().contains("app.lock: it is no regular file"));
}

/// Whether a cached entry is still used after `change`, which gets the folder and the entry.
fn is_hit_after(change: impl Fn(&Path, &Path)) -> bool {
    let folder = tempdir().unwrap();
    let (store, echo) = (store_with_cache(folder.path(), 1 << 20), Echo::default());
    let right = compile(&store, &request("a"), &echo);
    change(folder.path(), &fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path());
    assert_eq!(compile(&store, &request("a"), &echo), right);
    echo.calls() == 1
}

#[test]
fn an_entry_that_others_could_have_written_is_a_miss() {
    assert!(is_hit_after(|folder, _| set_mode(folder, 0o755)));
    for mode in [0o770, 0o707, 0o1777] {
        assert!(!is_hit_after(|folder, _| set_mode(folder, mode)), "{mode:o}");
        assert!(!is_hit_after(|_, entry| set_mode(entry, mode)), "{mode:o}");
    }
    assert!(!is_hit_after(|folder, entry| {
        fs::rename(entry, folder.join("elsewhere")).unwrap();
        symlink("elsewhere", entry).unwrap();
    }));
    assert!(!is_hit_after(|_, entry| {
        fs::remove_file(entry).unwrap();
        make_pipe(entry);
    }));
}

#[test]
fn another_users_entry_is_a_miss() {
    let give_away = |path: &Path| chown(path, Some(54321), None);
    if give_away(tempdir().unwrap().path()).is_err() {
        // The harness would hide what `eprintln!` prints.
        let note = b"SKIPPED: another user's cache, as only root can make one\n";
        return std::io::Write::write_all(&mut std::io::stderr(), note).unwrap();
    }
    assert!(!is_hit_after(|folder, _| give_away(folder).unwrap()));
    assert!(!is_hit_after(|_, entry| give_away(entry).unwrap()));
}
