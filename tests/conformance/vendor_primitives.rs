//! The block and warp primitives by the names of CUB, hipCUB and rocPRIM.
#![allow(unsafe_code)] // Launches a test kernel.

use std::cmp::Reverse;

use anywarp::kernel::Program;

use crate::primitives::{
    Row, Shape, Tile, check, each_kernel_device, inclusive, plus, row, special_float, sum,
    sums_from,
};

const SHAPE: Shape =
    Shape { block: [16, 4, 2], team: 128, teams: 1, items: 4, item_bytes: 4, pass_storage: true };

#[test]
fn block_primitives_match_the_oracle() {
    each_kernel_device(|device| {
        let program = Program::new("vendor_block.cu", include_str!("kernels/vendor_block.cu"));
        check(
            device,
            program,
            SHAPE,
            &[
                ("cub_sums", cub_sums),
                ("rocprim_sums", sums),
                ("cub_moves", moves),
                ("rocprim_moves", moves),
                ("cub_sorts", sorts),
                ("rocprim_sorts", sorts),
            ],
        );
        Ok(())
    });
}

#[test]
fn warp_primitives_match_the_oracle() {
    each_kernel_device(|device| {
        let program = Program::new("vendor_warp.cu", include_str!("kernels/vendor_warp.cu"));
        let shape = Shape { team: 16, teams: 8, ..SHAPE };
        let oracles = [("cub_warps", warps as _), ("rocprim_warps", warps as _)];
        check(device, program.define("WIDTH=16"), shape, &oracles);
        Ok(())
    });
}

#[test]
fn storage_can_be_dynamic_shared_memory() {
    const STORAGE: &str = "rocprim::block_scan<int, 100>::storage_type";
    let source = "#include <rocprim/rocprim.hpp>
        template <class T> __global__ void sums(T* x) {
          using Scan = rocprim::block_scan<T, 100>;
          HIP_DYNAMIC_SHARED(typename Scan::storage_type, storage);
          Scan().inclusive_scan(x[threadIdx.x], x[threadIdx.x], *storage);
        }";
    each_kernel_device(|device| {
        let program = Program::new("sums.hip", source).kernel("sums<int>").layout(STORAGE);
        let (module, mut x) = (program.compile(device)?, device.filled(100, 1)?);
        let (kernel, bytes) = (module.kernel("sums<int>")?, module.layout(STORAGE)?.size());
        // SAFETY: there is an item for each thread, and room for the storage.
        unsafe { kernel.launch(1, 100).shared_bytes(bytes).arg(&mut x).run()? };
        assert_eq!(x.to_vec()?, Vec::from_iter(1..=100));
        Ok(())
    });
}

#[test]
fn what_we_lack_points_to_the_porting_page() {
    let sources = [
        "#include <cub/cub.cuh>\nusing Exchange = cub::BlockExchange<int, 32, 2>;",
        "#include <rocprim/block/block_sort.hpp>\nusing Sort = rocprim::block_sort<int, 32>;",
        "#include <cub/cub.cuh>\nusing namespace cub; using Shuffle = BlockShuffle<int, 32>;",
        "\n#include <hipcub/device/device_scan.hpp>",
    ];
    each_kernel_device(|device| {
        for source in sources {
            let error = Program::new("theirs.cu", source).compile(device).unwrap_err().to_string();
            assert!(error.contains("theirs.cu:2") || error.contains("theirs.cu(2)"), "{error}");
            assert!(error.contains("docs/porting.md"), "{error}");
        }
        let error = Program::new("ours.cu", "int 1;").compile(device).unwrap_err().to_string();
        assert!(!error.contains("porting"), "{error}");
        Ok(())
    });
}

fn exclusive_plus(words: &[u32]) -> Row {
    row("exclusive sum", (0..words.len()).map(|end| plus(&words[..end])))
}

fn sums(tile: &Tile<'_>) -> Vec<Row> {
    let (words, ones) = (tile.words, tile.ones());
    let from_first = sums_from(words[0], words);
    let first_greatest = (0..ones.len()).min_by_key(|&thread| Reverse(ones[thread] % 8)).unwrap();
    vec![
        row("reduce of some", [sum(tile.some_ones())]),
        row("reduce of a tile", [sum(words)]),
        row("inclusive", inclusive(ones)),
        tile.in_every_thread("its aggregate", sum(ones)),
        row("exclusive", from_first[..ones.len()].to_vec()),
        row("inclusive of a tile", inclusive(words)),
        row("exclusive of a tile", from_first[..words.len()].to_vec()),
        tile.in_every_thread("its aggregate", sum(words)),
        row("exclusive with a callback", from_first[..words.len()].to_vec()),
        row("inclusive with a callback", sums_from(from_first[words.len()], ones).split_off(1)),
        row("sum", [plus(ones)]),
        row("max", ones.iter().copied().max()),
        row("arg max", [first_greatest as u32]),
        exclusive_plus(ones),
        tile.in_every_thread("its aggregate", plus(ones)),
    ]
}

fn cub_sums(tile: &Tile<'_>) -> Vec<Row> {
    let before = inclusive(&tile.words[..tile.len() - 1]).into_iter().map(Some);
    let own = [
        row("inclusive from a value", sums_from(tile.words[0], tile.words).split_off(1)),
        ("exclusive from nothing", [None].into_iter().chain(before).collect()),
    ];
    sums(tile).into_iter().chain(own).collect()
}

fn moves(tile: &Tile<'_>) -> Vec<Row> {
    let mut rows = Vec::new();
    for method in ["direct", "vectorized", "transposed", "warp-transposed"] {
        rows.extend([row(method, tile.padded(tile.words)), row(method, tile.with_rest())]);
    }
    let place = |i| i % tile.items * tile.threads + i / tile.items;
    let reloaded = (0..tile.len()).map(|i| if place(i) < tile.valid { tile.words[i] } else { 7 });
    rows.extend([
        row("store striped", tile.padded(&tile.unstriped())),
        row("load striped", reloaded),
        row("the free store", tile.padded(tile.words)),
        row("the free load", tile.striped(&tile.with_rest())),
    ]);
    rows
}

fn sorts(tile: &Tile<'_>) -> Vec<Row> {
    let mut places = Vec::from_iter(0..tile.len());
    places.sort_by_key(|&place| Reverse(tile.words[place] & 0x7c));
    let mut floats = Vec::from_iter(tile.words.iter().map(|&word| special_float(word)));
    let unsigned_zero = |x: f32| if x == 0.0 { 0.0 } else { x };
    floats.sort_by(|&a, &b| unsigned_zero(a).total_cmp(&unsigned_zero(b)));
    vec![
        row("keys", places.iter().map(|&place| tile.words[place])),
        row("values", places.iter().map(|&place| place as u32)),
        row("floats", tile.striped(&Vec::from_iter(floats.into_iter().map(f32::to_bits)))),
    ]
}

fn warps(tile: &Tile<'_>) -> Vec<Row> {
    let ones = tile.ones();
    vec![
        row("reduce of some", [sum(tile.some_ones())]),
        ("segmented", vec![Some(sum(&ones[..3])), None, None, Some(sum(&ones[3..]))]),
        row("inclusive", inclusive(ones)),
        tile.in_every_thread("its aggregate", sum(ones)),
        row("exclusive", sums_from(ones[0], &ones[..ones.len() - 1])),
        tile.in_every_thread("its aggregate", sum(ones)),
        tile.in_every_thread("broadcast", ones[2]),
        row("sum", [plus(ones)]),
        exclusive_plus(ones),
        row("load", tile.with_rest()),
        row("store", tile.padded(tile.words)),
    ]
}
