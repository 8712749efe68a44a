//! The lengths at which kernels change their path.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Mutex,
};

use anywarp::{Result, prelude::*};

use crate::{faulty::Faults, support::*};

/// Lengths around every edge of a warp, a block and a tile.
pub fn edge_sizes(device: &Device) -> Vec<usize> {
    static TILES: Mutex<BTreeMap<String, BTreeSet<usize>>> = Mutex::new(BTreeMap::new());
    let mut known = TILES.lock().unwrap();
    let tiles = known.entry(device.info().id()).or_insert_with_key(|name| tiles(name).unwrap());

    let top = if is_emulated(device) { 12 } else { 17 };
    let edges = (5..=top).map(|log| 1 << log).chain(tiles.iter().copied().filter(|&tile| tile > 1));
    let around: BTreeSet<usize> = edges.flat_map(|edge| [edge - 1, edge, edge + 1]).collect();
    [0, 1, 2, 3].into_iter().chain(around).chain([many(device)]).collect()
}

/// The tiles of the main kernels on the device `name`, as they declare them.
fn tiles(name: &str) -> Result<BTreeSet<usize>> {
    let (device, watcher) = Faults::open(name)?;
    let (mut keys, mut values) = (device.upload(&[2u32, 1])?, device.upload(&[0u32, 1])?);
    keys.iter().sum().wait()?;
    keys.iter().inclusive_scan(Sum).collect()?;
    keys.iter().filter(op!(|key: u32| key > 1)).collect()?;
    keys.iter().bincount(3)?;
    keys.sort()?;
    keys.sort_pairs(&mut values)?;
    keys.iter().merge(values.iter()).collect()?;
    values.iter().by_key(keys.iter()).reduce(Sum).collect()?;
    device.wait()?;
    Ok(watcher.tiles())
}

#[test]
fn every_kernel_family_adds_its_tiles() {
    each_device(|device| {
        let is_host = device.backend() == anywarp::BackendKind::Cpu;
        let (tiles, sizes) = (tiles(&device.info().id())?, edge_sizes(device));
        assert_eq!(tiles.is_empty(), is_host);
        assert!(tiles.iter().all(|tile| sizes.contains(&(tile + 1))), "{tiles:?}");
        Ok(())
    });
}
