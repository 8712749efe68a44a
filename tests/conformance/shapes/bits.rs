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
