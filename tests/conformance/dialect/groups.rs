//! Cooperative groups.

use anywarp::kernel::Program;

use crate::support::{assert_same, each_device, random};

#[test]
fn groups_partition_exchange_and_reduce_at_any_width() {
    let x = random(256, |bits| (bits % 1000) as i32);
    let reversed = Vec::from_iter(x.iter().rev().copied());
    each_device(|device| {
        let kernel = Program::new("groups.cu", include_str!("groups.cu"))
            .compile_kernel(device, "groups")?;
        let (input, mut found) = (device.upload(&reversed)?, device.upload(&[[0i32; 16]; 512])?);
        unsafe { kernel.launch(2, [16, 16]).arg(&input).arg(&mut found).run()? };
        let width = device.info().warp_size();
        let row = |t: usize| {
            let tile = |size: usize| &x[t / size * size..][..size];
            let before = |size: usize| &tile(size)[..t % size];
            let alike = || tile(32).iter().filter(|it| *it % 3 == x[t] % 3);
            [
                x[(t + 1) % 256],
                *tile(32).iter().max().unwrap(),
                before(8).iter().sum(),
                *tile(8).get(t % 8 + 3).unwrap_or(&x[t]),
                tile(8).iter().rfold(0, |bits, it| 2 * bits + it % 2),
                (100 * (t / 32) + 10 * (t / 8 % 4) + 4) as i32,
                tile(4)[(t + 1) % 4],
                alike().sum(),
                *alike().next().unwrap(),
                before(32).iter().filter(|it| *it % 2 == x[t] % 2).count() as i32,
                if t < 128 { 0 } else { tile(128).iter().sum() },
                before(128).iter().sum::<i32>() + x[t],
                (t >= 128).into(),
                tile(width).iter().sum(),
                (t / width != 70 / width).into(),
                1,
            ]
        };
        assert_same(&found.to_vec()?, &Vec::from_iter((0..512).map(|t| row(t % 256))));
        Ok(())
    });
}
