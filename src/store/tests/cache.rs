use std::{
    fs::{self, File},
    path::PathBuf,
    sync::Barrier,
    thread,
    time::{Duration, SystemTime},
};

use tempfile::tempdir;

use super::*;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect()
}

#[test]
fn a_later_process_compiles_nothing_unless_its_compiler_differs() {
    let folder = tempdir().unwrap();
    let request = Request { instantiate: vec!["scale<float>".into()], ..request("a") };
    let run = |compiler| compile(&store_with_cache(folder.path(), 1 << 20), &request, compiler);
    let (old, new) = (Echo::default(), Echo { identity: "new", ..Echo::default() });
    assert_eq!(run(&old), run(&old));
    run(&new);
    assert_eq!((old.calls(), new.calls()), (1, 1));
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let folder = tempdir().unwrap();
    let (store, echo) = (store_with_cache(folder.path(), 1 << 20), Echo::default());
    compile(&store, &request("another"), &echo);
    let another = files_in(folder.path()).remove(0);
    let mut damaged = vec![fs::read(&another).unwrap()];
    fs::remove_file(another).unwrap();

    let right = compile(&store, &request("a"), &echo);
    let path = files_in(folder.path()).remove(0);
    let whole = fs::read(&path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        damaged.extend([flipped, whole[..at].to_vec()]);
    }
    for bytes in &damaged {
        fs::write(&path, bytes).unwrap();
        assert_eq!(compile(&store, &request("a"), &echo), right);
        assert_eq!(fs::read(&path).unwrap(), whole);
    }
    assert_eq!(echo.calls(), 2 + damaged.len());
}

#[test]
fn an_unwritable_folder_only_costs_time() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    let (store, echo) = (store_with_cache(&file.join("cache"), 1 << 20), Echo::default());
    assert_eq!(compile(&store, &request("a"), &echo), compile(&store, &request("a"), &echo));
    assert_eq!(echo.calls(), 2);
}

#[test]
fn the_entry_unused_for_longest_goes_first() {
    let folder = tempdir().unwrap();
    let (store, echo) = (store_with_cache(folder.path(), 2500), Echo::default());
    let [a, b, c] = ["a", "b", "c"].map(|letter| request(&letter.repeat(1000)));
    for request in [&a, &b] {
        compile(&store, request, &echo);
        for path in files_in(folder.path()) {
            let file = File::options().write(true).open(path).unwrap();
            let used: SystemTime = file.metadata().unwrap().modified().unwrap();
            file.set_modified(used - Duration::from_secs(60)).unwrap();
        }
    }
    for request in [&a, &c, &a, &c] {
        compile(&store, request, &echo);
    }
    assert_eq!(echo.calls(), 3);
    assert_eq!(store.cache.unwrap().disk_use().unwrap().entries, 2);
}

#[test]
fn clearing_leaves_other_files_alone() {
    let folder = tempdir().unwrap();
    let store = store_with_cache(folder.path(), 1 << 20);
    compile(&store, &request("a"), &Echo::default());
    fs::write(folder.path().join(format!("{:032x}.kernel.12.unfinished", 7)), "").unwrap();
    let theirs = folder.path().join("my.kernel");
    fs::write(&theirs, "mine").unwrap();
    store.cache.unwrap().clear().unwrap();
    assert_eq!(files_in(folder.path()), [theirs]);
}

#[test]
fn threads_that_want_one_unit_compile_it_once() {
    let folder = tempdir().unwrap();
    let (store, echo) = (store_with_cache(folder.path(), 1 << 20), Echo::default());
    let start = Barrier::new(8);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                start.wait();
                compile(&store, &request("a"), &echo)
            });
        }
    });
    assert_eq!(echo.calls(), 1);
}

/// Stores share nothing but the folder, and a lock on a file holds between threads too.
#[test]
fn processes_that_start_together_compile_each_unit_once() {
    let (folder, echo, start) = (tempdir().unwrap(), Echo::default(), Barrier::new(64));
    thread::scope(|scope| {
        for _ in 0..64 {
            scope.spawn(|| {
                let store = store_with_cache(folder.path(), 1 << 20);
                start.wait();
                ["a", "b", "c"].map(|source| compile(&store, &request(source), &echo))
            });
        }
    });
    assert_eq!((echo.calls(), files_in(folder.path()).len()), (3, 3));
}

#[test]
fn stores_that_share_a_small_folder_get_the_right_code() {
    let folder = tempdir().unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let store = store_with_cache(folder.path(), 4000);
                for round in 0..200 {
                    let source = (round % 7).to_string().repeat(1000);
                    let compiled = compile(&store, &request(&source), &Echo::default());
                    assert!(compiled.image.ends_with(source.as_bytes()));
                }
            });
        }
    });
    assert!(Cache::new(folder.path().to_owned(), 0).disk_use().unwrap().bytes <= 4000);
}
