//! Decides what the stock recipes are, and checks that `src/store/stock.recording` is current.
//!
//! To refresh it: `ANYWARP_REFRESH_STOCK=1 cargo test --test stock`.
#![cfg(feature = "cpu")]

use std::env;

use anywarp::{Result, deploy::Recording, prelude::*};

macro_rules! call_stock_algorithms {
    ($device:expr, $($item:ty),+) => {$({
        let mut items = $device.filled(2, 1 as $item)?;
        items.iter().sum().wait()?;
        items.iter().min().wait()?;
        items.iter().max().wait()?;
        items.iter().argmin().wait()?;
        items.iter().argmax().wait()?;
        items.iter().inclusive_scan(Sum).collect()?;
        items.iter().exclusive_scan(0 as $item, Sum).collect()?;
        items.sort()?;
    })+};
}

/// The lines that decide the code, without those that say where a closure was.
fn text_of(recording: &Recording) -> Vec<String> {
    let text = String::from_utf8(recording.to_bytes()).unwrap();
    let decides = |line: &&str| !line.starts_with("closure ") && !line.starts_with("checksum ");
    text.lines().filter(decides).map(str::to_owned).collect()
}

#[test]
fn the_stock_recording_is_current() -> Result<()> {
    Recording::start();
    let device = Device::open("cpu")?;
    call_stock_algorithms!(device, u32, i32, u64, i64, f32, f64);
    let mut rows = device.range(0u32..2).collect()?;
    device.range(0u32..2).collect()?.sort_pairs(&mut rows)?;
    device.range(0u64..2).collect()?.sort_pairs(&mut rows)?;
    device.filled(2, 1f32)?.sort_pairs(&mut rows)?;

    let wanted = Recording::so_far();
    if env::var_os("ANYWARP_REFRESH_STOCK").is_some() {
        return wanted.save(concat!(env!("CARGO_MANIFEST_DIR"), "/src/store/stock.recording"));
    }
    assert!(
        text_of(&Recording::stock()?) == text_of(&wanted),
        "a stock recipe changed: run `ANYWARP_REFRESH_STOCK=1 cargo test --test stock`"
    );
    Ok(())
}
