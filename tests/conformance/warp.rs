//! The warp primitives of the C++ library, and its ids, votes and atomics.
#![allow(unsafe_code)] // Launches the test kernels.

use anywarp::kernel::{Module, Program};
use anywarp::prelude::*;
use rstest::rstest;

use crate::primitives::{
    Row, Shape, Tile, check, each_kernel_device, inclusive, plus, row, sum, sums_from, warp_size,
};

#[rstest]
#[case::whole_warps(None, 4, 4, true)]
#[case::eight_lanes(Some(8), 2, 7, false)]
#[case::six_lanes(Some(6), 3, 4, true)]
#[case::one_lane(Some(1), 1, 4, false)]
fn primitives_match_the_oracle(
    #[case] width: Option<usize>,
    #[case] items: usize,
    #[case] item_bytes: usize,
    #[case] pass_storage: bool,
) {
    each_kernel_device(|device| {
        let team = width.unwrap_or(warp_size(device));
        let (block, teams) = ([warp_size(device), 2, 1], warp_size(device) / team * 2);
        let program = Program::new("warp.cu", include_str!("kernels/warp.cu"));
        check(
            device,
            program.define(format!("WIDTH={team}")),
            Shape { block, team, teams, items, item_bytes, pass_storage },
            &[
                ("sums", sums),
                ("moves", |tile| tile.moves()),
                ("sorts", |tile| tile.sorts()),
                ("batches", batches),
                ("alone", alone),
            ],
        );
        Ok(())
    });
}

fn sums(tile: &Tile<'_>) -> Vec<Row> {
    let (whole, part) = (tile.ones(), tile.some_ones());
    let flagged = |word: &u32| word.is_multiple_of(4);
    let by_heads = || whole.chunk_by(|_, next| !flagged(next));
    let at_first =
        |segment: &[u32]| [vec![Some(sum(segment))], vec![None; segment.len() - 1]].concat();
    let before = inclusive(part).into_iter().take(part.len() - 1).map(Some);
    let wrapped = || whole.iter().map(|word| word << 2);
    vec![
        tile.in_every_thread("broadcast", part[part.len() - 1]),
        row("reduce", [sum(part)]),
        tile.in_every_thread("all_reduce", sum(whole)),
        tile.in_every_thread("all_reduce of some", sum(part)),
        ("head_segmented", by_heads().flat_map(at_first).collect()),
        ("tail_segmented", whole.split_inclusive(flagged).flat_map(at_first).collect()),
        row("inclusive", inclusive(whole)),
        row("exclusive", sums_from(whole[0], &part[..part.len() - 1])),
        row("scan's inclusive", inclusive(part)),
        ("scan's exclusive", [None].into_iter().chain(before).collect()),
        tile.in_every_thread("scan's aggregate", sum(part)),
        row("segmented_inclusive", by_heads().flat_map(inclusive)),
        tile.in_every_thread("Plus", wrapped().fold(0, u32::wrapping_add)),
        tile.in_every_thread("Min", wrapped().min_by_key(|word| word.cast_signed()).unwrap()),
        tile.in_every_thread("Max", wrapped().max().unwrap()),
    ]
}

fn batches(tile: &Tile<'_>) -> Vec<Row> {
    let lanes = tile.threads;
    let batch = |b| Vec::from_iter(tile.words.iter().copied().cycle().skip(b).take(lanes));
    vec![
        row("first sums", (0..lanes).map(|b| sum(&batch(b)))),
        row("second sums", (lanes..lanes + lanes.min(3)).map(|b| sum(&batch(b)))),
        row("Plus", (0..lanes.min(5)).map(|b| plus(&batch(b)))),
    ]
}

/// The primitives of one thread.
fn alone(tile: &Tile<'_>) -> Vec<Row> {
    let rows = [5, 18].map(|count| {
        let own = Tile { valid: tile.valid.min(count), ..*tile };
        let (sums, places) = (sums_from(tile.words[0], own.part()), own.sorted_places());
        [
            row("reduce", [sum(own.part())]),
            row("inclusive", inclusive(own.part())),
            row("inclusive_from", sums[1..].to_vec()),
            row("exclusive", sums[..own.valid].to_vec()),
            row("sorted keys", places.iter().map(|&place| tile.words[place])),
            row("their values", places.iter().map(|&place| place as u32)),
        ]
    });
    let mut rows = rows.concat();
    rows.iter_mut().for_each(|(_, words)| words.truncate(tile.threads));
    rows
}

#[test]
fn a_warp_wider_than_the_hardware_does_not_compile() {
    let source = "#include \"warp/reduce.h\"
        __global__ void wide(int* x) {
          *x = anywarp::WarpReduce<int, 64>::reduce(*x, [](int a, int b) { return a + b; });
        }";
    each_kernel_device(|device| {
        match Program::new("wide.cu", source).compile_kernel(device, "wide") {
            Ok(_) => assert_eq!(warp_size(device), 64),
            Err(error) => {
                assert_eq!(warp_size(device), 32, "{error}");
                assert!(error.to_string().contains("cannot be wider than"), "{error}");
            }
        }
        Ok(())
    });
}

fn lanes_module(device: &Device) -> anywarp::Result<Module> {
    let program = Program::new("lanes.cu", include_str!("kernels/lanes.cu"));
    program.kernel("lanes").kernel("atomics").compile(device)
}

#[test]
fn ids_votes_and_shuffles_cover_every_lane() {
    const COLUMNS: usize = 17;
    let (blocks, threads) = (12, 128);
    each_kernel_device(|device| {
        let mut output = device.filled(blocks * threads * COLUMNS, 0u64)?;
        let kernel = lanes_module(device)?.kernel("lanes")?;
        // SAFETY: each thread has a row of `COLUMNS` words.
        unsafe { kernel.launch([2, 3, 2], [8, 4, 4]).arg(&mut output).arg(COLUMNS as i32).run()? };

        let width = warp_size(device) as u64;
        let mask = |holds: &dyn Fn(u64) -> bool| (0..width).map(|l| u64::from(holds(l)) << l).sum();
        let wide = |lane: u64| lane << 32 | lane;
        for (id, got) in (0u64..).zip(output.to_vec()?.chunks(COLUMNS)) {
            let (thread, lane) = (id % threads as u64, id % width);
            let expected = [
                blocks as u64,
                id / threads as u64,
                thread,
                thread / width,
                lane,
                lane,
                lane + 1,
                1 << (width - 24),
                (width - 1) / 3 * 3,
                1,
                2,
                mask(&|other| other % 3 == lane % 3),
                mask(&|other| other % 4 == lane % 4),
                wide(width - 1 - lane),
                lane ^ 5,
                wide(lane.saturating_sub(3)),
                if lane + 3 < width { wide(lane + 3) } else { 0 },
            ];
            assert_eq!(got, expected, "{device}, thread {id}");
        }
        Ok(())
    });
}

#[test]
fn atomics_lose_no_update() {
    let count = 3 * 70;
    each_kernel_device(|device| {
        let mut narrow = device.upload(&[0, 0, -9, 0, 0, -1, 1, 0, 0, 0])?;
        let mut wide = device.upload(&[0i64, 0])?;
        let mut floats = device.upload(&[0.0f32, 0.0, -9.0])?;
        let mut tickets = device.filled(count as usize + 1, 0u32)?;
        let kernel = lanes_module(device)?.kernel("atomics")?;
        let launch = kernel.launch(3, 70).arg(&mut narrow).arg(&mut wide).arg(&mut floats);
        // SAFETY: the kernel takes these buffers, and a swap gives at most `count`.
        unsafe { launch.arg(&mut tickets).run()? };

        let (ids, last): (_, i32) = (0..count, count - 1);
        let total: i32 = ids.clone().sum();
        let squares = ids.clone().fold(0, |xor, id| xor ^ (id * id));
        let product = ids.fold(1i32, |product, id| product.wrapping_mul(2 * id + 1));
        let narrow = narrow.to_vec()?;
        assert_eq!(
            narrow[..9],
            [-total, 5 - last, 5, 255, squares, !255, product, 9, 1],
            "{device}"
        );
        assert_eq!(wide.to_vec()?, [i64::from(total) << 32, -i64::from(last) << 32], "{device}");
        assert_eq!(floats.to_vec()?, [105.0, -204.0, 204.0], "{device}");
        let taken_once: Vec<_> = (0..=count).map(|word| u32::from(word != narrow[9])).collect();
        assert_eq!(tickets.to_vec()?, taken_once, "{device}");
        Ok(())
    });
}
