//! The step of Gaussian splatting that lists, for each tile of the screen, the splats that touch it
//! from near to far: an expand, a sort of pairs and a search. See `job.rs`.
//!
//! The argument is roughly the number of pairs of a splat and a tile.

#[path = "../common/mod.rs"]
#[macro_use]
mod common;
mod job;

use anywarp::prelude::*;
use common::{Outcome, check};
use job::{SCREEN, Splat};

fn check_a_small_case(device: &Device) -> Outcome {
    let splat = |depth, left, width| Splat { depth, left, top: 0, width, height: 1 };
    let splats = device.upload(&[splat(2.0, 0, 2), splat(5.0, 0, 0), splat(1.0, 1, 1)])?;
    let bins = job::bin(&splats, (3, 1))?;
    check("the small case's splats", &bins.splats.to_vec()?, &[0, 2, 0])?;
    check("the small case's offsets", &bins.offsets.to_vec()?, &[0, 1, 3, 3])
}

fn bin_on_the_host(splats: &[Splat]) -> (Vec<u32>, Vec<usize>) {
    let mut tiles = vec![Vec::new(); (SCREEN.0 * SCREEN.1) as usize];
    for (id, splat) in (0..).zip(splats) {
        for y in splat.top..splat.top + splat.height {
            for x in splat.left..splat.left + splat.width {
                tiles[y as usize * SCREEN.0 as usize + x as usize].push((splat.depth, id));
            }
        }
    }
    let (mut ids, mut offsets) = (Vec::new(), vec![0]);
    for mut tile in tiles {
        tile.sort_by(|a, b| a.0.total_cmp(&b.0));
        ids.extend(tile.iter().map(|&(_, id)| id));
        offsets.push(ids.len());
    }
    (ids, offsets)
}

fn run() -> Outcome {
    let (device, count) = common::set_up(10_000_000)?;
    let splats = job::generate(device.default_stream(), count)?;
    let bins = common::run_twice(&device, || job::bin(&splats, SCREEN))?;
    println!("{} splats touch {} tiles in all", splats.len(), bins.splats.len());

    let (ids, offsets) = bin_on_the_host(&splats.to_vec()?);
    check("the splats", &bins.splats.to_vec()?, &ids)?;
    check("the offsets", &bins.offsets.to_vec()?, &offsets)?;
    check_a_small_case(&device)?;
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
