//! The lines that the library was designed around. They stay exactly as they are.

#[test]
#[rustfmt::skip]
fn the_designed_lines_run_as_written() -> anywarp::Result<()> {
    use anywarp::prelude::*;

    let device = Device::from_env()?;                  // ANYWARP_BACKEND, else the best usable GPU, else the CPU
    let cpu = Device::open("cpu")?;                    // or cuda, cuda:1, hip, sim32, sim64
    let x = device.upload(&[1.0f32, -2.0, 3.0])?;      // DeviceVec<f32>
    let y = device.filled(3, 0.5f32)?;

    // Adaptors are lazy and fuse into the kernel that consumes them. `op!` takes a Rust closure.
    let a = 2.0f32;
    let z = x.iter().zip(y.iter()).map(op!(|(x, y): (f32, f32)| a * x + y)).collect()?;

    // A scalar result is a `Pending`: wait for it, await it, or capture it in a later closure.
    let total: f32 = z.iter().sum().wait()?;
    let lowest: Option<(usize, f32)> = z.iter().argmin().wait()?;
    let odd: usize = cpu.range(0u64..1 << 20).filter(op!(|i: u64| i % 2 == 1)).count().wait()?;

    let mut keys = device.upload(&[3u32, 1, 3, 2])?;
    let mut rows = device.range(0u32..4).collect()?;
    keys.sort_pairs(&mut rows)?;                       // also sort(), sort_by(op), sort_by_key(op)
    let starts: Vec<u32> = keys.iter().exclusive_scan(0, Sum).collect()?.to_vec()?;
    keys.slice(1..).iter().inclusive_scan(Max).write_to(rows.slice_mut(1..))?;

    // A closure may capture device memory and index it.
    let cost = device.upload(&[5u32, 3, 4, 1])?;
    let cheaper = op!(|a: u32, b: u32| if cost[b as usize] < cost[a as usize] { b } else { a });
    let cheapest: Option<u32> = rows.iter().reduce(cheaper).wait()?;

    let counts: Vec<u64> = x.iter().histogram(Bins::even(-4.0..4.0, 8))?.to_vec()?;
    let offsets = device.upload(&[0u32, 1, 4])?;
    keys.segments_mut(&offsets).sort()?;
    let sums: Vec<u32> = keys.iter().segments(&offsets).sum()?.to_vec()?;

    assert_eq!(z.to_vec()?, [2.5, -3.5, 6.5]);
    assert_eq!((total, lowest, odd), (5.5, Some((1, -3.5)), 1 << 19));
    assert_eq!(starts, [0, 1, 3, 6]);
    assert_eq!(rows.to_vec()?, [1, 2, 3, 3]);
    assert_eq!(cheapest, Some(3));
    assert_eq!(counts, [0, 0, 1, 0, 0, 1, 0, 1]);
    assert_eq!(keys.to_vec()?, [1, 2, 3, 3]);
    assert_eq!(sums, [1, 8]);
    Ok(())
}
