//! The device's part, which the benchmark also times.

use anywarp::{Result, prelude::*};

/// A projected splat: its depth, which is positive, and the rectangle of tiles that it touches.
#[derive(Clone, Copy, Debug, Item)]
#[repr(C)] // For the benchmark's C++.
pub struct Splat {
    pub depth: f32,
    pub left: u8,
    pub top: u8,
    pub width: u8,
    pub height: u8,
}

/// The tiles across and down a screen of 1920 by 1080 pixels, at 16 by 16 to a tile.
pub const SCREEN: (u32, u32) = (120, 68);

/// Tile `t` blends `splats[offsets[t]..offsets[t + 1]]`, which run from near to far.
pub struct Bins {
    pub splats: DeviceVec<u32>,
    pub offsets: DeviceVec<usize>,
}

pub fn bin(splats: &DeviceVec<Splat>, (across, down): (u32, u32)) -> Result<Bins> {
    // One pair for each splat and tile. A positive float has 31 bits, which order as it does.
    let tiles_touched = op!(|splat: Splat| splat.width as u32 * splat.height as u32);
    let pair = op!(|((id, splat), rank): ((usize, Splat), usize)| {
        let (rank, width) = (rank as u32, splat.width as u32);
        let tile = (splat.top as u32 + rank / width) * across + splat.left as u32 + rank % width;
        ((tile as u64) << 31 | splat.depth.to_bits() as u64, id as u32)
    });
    let touches = splats.iter().enumerate().expand(splats.iter().map(tiles_touched))?;
    let (mut keys, mut ids) = touches.map(pair).unzip()?;
    keys.sort_pairs(&mut ids)?;

    let tiles = splats.stream().range(0..=u64::from(across * down));
    let offsets = keys.iter().lower_bound(tiles.map(op!(|tile: u64| tile << 31))).collect()?;
    Ok(Bins { splats: ids, offsets })
}

/// Splats that touch about `pairs` tiles of the [`SCREEN`] in all. A fifth of them are culled.
pub fn generate(stream: &Stream, pairs: usize) -> Result<DeviceVec<Splat>> {
    let splat = op!(|(depth, bits): (f32, u64)| {
        let (width, height) = ((bits & 0xffff) as u32 % 5, 1 + (bits >> 16 & 0xffff) as u32 % 4);
        Splat {
            depth: 0.2 + 100.0 * depth,
            left: ((bits >> 32 & 0xffff) as u32 % (SCREEN.0 + 1 - width)) as u8,
            top: ((bits >> 48) as u32 % (SCREEN.1 + 1 - height)) as u8,
            width: width as u8,
            height: height as u8,
        }
    });
    stream.random(pairs / 5, 1).zip(stream.random(pairs / 5, 2)).map(splat).collect()
}
