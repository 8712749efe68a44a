//! Listing and opening devices.

use anywarp::{BackendKind, ErrorKind, prelude::*};

use crate::support::*;

#[test]
fn names_forgive_case_and_spaces() {
    assert_eq!(Device::open(" CPU : 0 ").unwrap(), Device::open("cpu").unwrap());
    assert_eq!(Device::open("Sim 64").unwrap().backend(), BackendKind::Sim64);
}

#[test]
fn a_wrong_name_lists_the_right_ones() {
    for name in ["metal", "", ":1"] {
        assert_fails(
            Device::open(name),
            ErrorKind::InvalidArgument,
            "cuda, hip, cpu, sim32, sim64",
        );
    }
    assert_fails(Device::open("cuda:first"), ErrorKind::InvalidArgument, "no device number");
}

#[test]
fn a_wrong_number_is_an_error() {
    each_device(|device| {
        let missing = Device::open(&format!("{}:99", device.backend()));
        assert_fails(missing, ErrorKind::Unavailable, "99");
        Ok(())
    });
}

#[test]
fn a_listed_device_opens_with_the_same_limits() {
    each_device(|device| {
        let info = device.info();
        assert!(Device::list().contains(&info));
        assert_eq!(Device::open(&info.id())?.info(), info);
        assert!([32, 64].contains(&info.warp_size()) && info.max_block_threads() == 1024);
        assert!(info.memory() > 0 && info.max_shared_bytes() >= 48 << 10);
        Ok(())
    });
}
