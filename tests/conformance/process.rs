//! Living in an application's process: its forks, its thread pool and its limits. Each test has a
//! process to itself.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)] // Forks, and lowers a limit.

use std::{sync::mpsc, time::Duration};

use anywarp::{BackendKind, ErrorKind, Result, prelude::*};

use crate::support::*;

/// Whether `work` passes in a forked child, within twenty seconds.
fn passes_in_a_child(work: impl FnOnce() -> Result<()>) -> bool {
    let mut status = -1;
    // SAFETY: the child only runs `work`, and exits without unwinding into the test harness.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(20);
                let outcome =
                    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work().unwrap()));
                libc::_exit(outcome.is_err().into())
            }
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    status == 0
}

#[test]
fn a_forked_child_opens_devices_anew_or_is_told_why_not() {
    if rerun_alone().is_some() {
        return;
    }
    each_device(|device| {
        let total = |stream: &Stream| stream.filled(100_000, 1u32)?.iter().sum().wait();
        let (stream, x) = (device.create_stream()?, device.upload(&[1u32])?);
        total(&stream)?;
        assert!(passes_in_a_child(|| {
            assert_fails(total(&stream), ErrorKind::Unavailable, "fork");
            assert_fails(x.to_vec(), ErrorKind::Unavailable, "fork");
            assert_fails(device.wait(), ErrorKind::Unavailable, "fork");
            drop((stream, x));
            let name = device.info().id();
            if device.backend().is_gpu() {
                assert_fails(Device::open(&name), ErrorKind::Unavailable, "fork");
                return Ok(());
            }
            let again = options(&name).open(&name)?;
            assert_eq!(total(&again.create_stream()?)?, 100_000);
            if device.backend() == BackendKind::Cpu {
                let ((done, is_done), items) = (mpsc::channel(), Box::leak(Box::new([1u32])));
                let release = move || done.send(()).unwrap();
                // SAFETY: on `cpu` this is device memory, and it lives for good.
                drop(unsafe {
                    DeviceVec::from_raw_parts(
                        again.default_stream(),
                        items.as_mut_ptr(),
                        1,
                        release,
                    )?
                });
                is_done.recv_timeout(Duration::from_secs(10)).unwrap();
            }
            Ok(())
        }));
        Ok(())
    });
}

#[test]
fn opening_a_device_leaves_rayon_to_the_application() -> Result<()> {
    if rerun_alone().is_none() {
        Device::list();
        let cpu = Device::open("cpu")?;
        rayon::ThreadPoolBuilder::new().num_threads(3).build_global().unwrap();
        assert_eq!(cpu.filled(1 << 20, 1u32)?.iter().sum().wait()?, 1 << 20);
    }
    Ok(())
}

#[test]
fn calls_run_alone_where_rayon_cannot_start_its_threads() -> Result<()> {
    if rerun_alone().is_none() {
        let refusing = rayon::ThreadPoolBuilder::new()
            .spawn_handler(|_| Err(std::io::ErrorKind::WouldBlock.into()));
        refusing.build_global().unwrap_err();
        assert_eq!(Device::open("cpu")?.filled(1 << 20, 1u32)?.iter().sum().wait()?, 1 << 20);
    }
    Ok(())
}

#[test]
fn calls_from_busy_rayon_threads_leave_nothing_behind() -> Result<()> {
    if rerun_alone().is_some() {
        return Ok(());
    }
    let resident = || {
        let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
        pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap() * 4096
    };
    let (cpu, both) = (Device::open("cpu")?, std::sync::Barrier::new(2));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let grown = pool.broadcast(|_| {
        let mut x = cpu.filled(40_000, 1u32).unwrap();
        let items = vec![2; x.len()];
        x.copy_from_host(&items).unwrap();
        both.wait();
        let before = resident();
        (0..50_000).for_each(|_| x.copy_from_host(&items).unwrap());
        let grown = resident().saturating_sub(before);
        both.wait();
        grown
    });
    assert!(grown.iter().all(|&bytes| bytes < 4 << 20), "{grown:?}");
    Ok(())
}
