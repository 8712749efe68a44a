//! A block scan with its storage in static shared memory, in a union, in dynamic shared memory and
//! in global memory. For the last two, the host asks the device how large the storage is.
#![allow(unsafe_code)] // Launches kernels of its own.

#[macro_use]
mod common;

use anywarp::kernel::Program;
use anywarp::prelude::*;

const BLOCKS: usize = 5;
const THREADS: usize = 256;
const ITEMS: usize = 4;

const KERNELS: [&str; 4] =
    ["in_static_shared_memory", "in_a_union", "in_dynamic_shared_memory", "in_global_memory"];

fn main() -> anywarp::Result<()> {
    let device = Device::from_env()?;
    let program =
        Program::new("block_scan_storage.cu", include_str!("kernels/block_scan_storage.cu"))
            .define(format!("THREADS={THREADS}"))
            .define(format!("ITEMS={ITEMS}"))
            .layout("Scan::Storage");
    let module = KERNELS.into_iter().fold(program, Program::kernel).compile(&device)?;
    let storage_bytes = module.layout("Scan::Storage")?.size();
    println!("{device}: the scan's storage has {storage_bytes} bytes");

    let input: Vec<i32> = (0..(BLOCKS * THREADS * ITEMS) as i32).map(|i| i % 7 - 2).collect();
    let mut expected = input.clone();
    for tile in expected.chunks_mut(THREADS * ITEMS) {
        (1..tile.len()).for_each(|i| tile[i] += tile[i - 1]);
    }

    let mut storages = device.filled(BLOCKS * storage_bytes, 0u8)?;
    for name in KERNELS {
        let mut tiles = device.upload(&input)?;
        let kernel = module.kernel(name)?;
        let launch = kernel.launch(BLOCKS, THREADS).arg(&mut tiles);
        let launch = match name {
            "in_dynamic_shared_memory" => launch.shared_bytes(storage_bytes),
            "in_global_memory" => launch.arg(&mut storages),
            _ => launch,
        };
        // SAFETY: each block has a whole tile, and a storage of its own.
        unsafe { launch.run()? };
        assert_eq!(tiles.to_vec()?, expected, "{name}");
        println!("{name}: correct");
    }
    Ok(())
}
