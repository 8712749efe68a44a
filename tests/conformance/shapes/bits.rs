use anywarp::prelude::*;

use super::both_ways;
use crate::support::*;

#[test]
fn bits_are_packed_from_the_lowest() {
    each_device(|device| {
        for len in some_sizes(device).into_iter().chain([7, 8, 9]) {
            let flags = random(len, |bits| bits & 1 == 1);
            let pack = |flags: &[bool]| flags.iter().rfold(0, |byte, &flag| byte << 1 | flag as u8);
            let bytes = Vec::from_iter(flags.chunks(8).map(pack));
            both_ways(device, &flags, |x| {
                assert_same(&x.pack_bits().collect()?.to_vec()?, &bytes);
                Ok(())
            })?;
            both_ways(device, &bytes, |x| {
                for skip in [0, len.min(3)] {
                    let found = x.unpack_bits().take(len).skip(skip).collect()?;
                    assert_same(&found.to_vec()?, &flags[skip..]);
                }
                Ok(())
            })?;
        }
        Ok(())
    });
}

#[test]
fn flags_are_written_to_bits_and_the_others_stay() {
    each_device(|device| {
        for len in some_sizes(device) {
            let flags = random(len, |bits| bits & 1 == 1);
            let mut expected = random(len / 8 + 3, |bits| bits as u8);
            let (x, mut mask) = (device.upload(&flags)?, device.upload(&expected)?);
            let mut write = |flags: &[bool]| {
                for (i, &flag) in flags.iter().enumerate() {
                    let byte = &mut expected[1 + i / 8];
                    *byte = *byte & !(1 << (i % 8)) | u8::from(flag) << (i % 8);
                }
                expected.clone()
            };
            x.iter().write_to(mask.slice_mut(1..).bits_mut())?;
            assert_same(&mask.to_vec()?, &write(&flags));

            let kept = x.iter().filter(op!(|flag: bool| !flag));
            let count = kept.write_to(mask.slice_mut(1..).bits_mut()).wait()?;
            assert_eq!(count, flags.iter().filter(|&flag| !flag).count());
            assert_same(&mask.to_vec()?, &write(&vec![false; count]));
        }
        let written = device.repeat(true, 9).write_to(device.filled(1, 0u8)?.bits_mut());
        assert_fails(written, anywarp::ErrorKind::InvalidArgument, "room for 8");
        Ok(())
    });
}
