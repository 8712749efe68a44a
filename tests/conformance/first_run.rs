//! What a first run compiles, and what the application can do meanwhile.

use std::{
    pin::pin,
    sync::{Arc, mpsc},
    task::{Context, Poll, Wake},
    time::Duration,
};

use anywarp::{BackendKind, ErrorKind, Result, prelude::*};

use crate::{
    faulty::{Faults, PLANTED},
    support::*,
};

/// Runs `test` on each device that has kernels, with none of them in any cache.
fn each_cold_device(test: impl Fn(&Device, &Faults) -> Result<()>) {
    for name in device_names() {
        let (device, faults) = Faults::open_cold(name).unwrap();
        if device.backend() != BackendKind::Cpu {
            test(&device, &faults).unwrap_or_else(|error| panic!("on {name}: {error}"));
        }
    }
}

/// The same, once one kernel has compiled. No later compile ends until the test releases them.
fn each_held_device(test: impl Fn(&Device, &Faults, DeviceVec<u32>) -> Result<()>) {
    if std::thread::available_parallelism().map_or(1, usize::from) < 2 {
        return skipped("compiling side by side, as there is one core");
    }
    // No call is deferred while any test has closed a GPU's gate, but those have their own processes.
    each_cold_device(|device, faults| {
        let x = device.range(1..=4u32).collect()?;
        faults.hold_compiles();
        test(device, faults, x)
    });
}

#[test]
fn a_call_compiles_only_what_its_input_needs_and_types_of_one_size_share_it() {
    each_cold_device(|device, faults| {
        let (mut a, mut b, mut c) =
            (device.upload(&[3u32, 1])?, device.upload(&[3, -1])?, device.upload(&[0.5f32, -2.0])?);
        a.sort()?;
        b.descending().sort()?;
        c.sort()?;
        assert_eq!((a.to_vec()?, b.to_vec()?), (vec![1, 3], vec![3, -1]));
        assert_eq!(c.to_vec()?, [-2.0, 0.5]);
        assert_eq!(faults.compiled(), ["sort_Finish.cu"]);

        assert_eq!(a.iter().bincount(4)?.to_vec()?, [0, 1, 0, 1]);
        assert_eq!(faults.compiled(), ["CountInShared.cu"]);

        let once = a.iter().map(op!(|x: u32| x + 1)).collect()?;
        let again = a.iter().map(op!(|item: u32| item + 1)).collect()?;
        assert_eq!((once.to_vec()?, again.to_vec()?), (vec![2, 4], vec![2, 4]));
        assert_eq!(faults.compiled(), ["Copy.cu"]);
        Ok(())
    });
}

#[test]
fn a_pipeline_compiles_side_by_side_and_keeps_its_order() {
    struct Woken(mpsc::Sender<()>);
    impl Wake for Woken {
        fn wake(self: Arc<Self>) {
            _ = self.0.send(());
        }
    }
    each_held_device(|_, faults, mut x| {
        let squares = x.iter().map(op!(|x: u32| x * x)).collect()?;
        let total = squares.iter().sum();
        faults.await_held_compiles(2);
        assert!(!total.is_done());
        let (wake, woken) = mpsc::channel();
        let (waker, mut future) = (Arc::new(Woken(wake)).into(), pin!(&total));
        let mut poll = || future.as_mut().poll(&mut Context::from_waker(&waker));
        assert!(poll().is_pending());

        std::thread::scope(|scope| {
            // This needs no kernel, and must still wait for the call that reads the old items.
            let overwriting = scope.spawn(|| x.copy_from_host(&[0; 4]));
            std::thread::sleep(Duration::from_millis(20));
            faults.release_compiles(Ok(()));
            overwriting.join().unwrap()
        })?;
        let awaited = loop {
            woken.recv_timeout(Duration::from_secs(100)).expect("the future is woken");
            if let Poll::Ready(total) = poll() {
                break total?;
            }
        };
        assert_eq!((awaited, squares.to_vec()?), (30, vec![1, 4, 9, 16]));
        Ok(())
    });
}

#[test]
fn a_kernel_that_fails_after_its_call_returned_damages_nothing() {
    each_held_device(|device, faults, mut x| {
        let doubled = x.iter().map(op!(|x: u32| 2 * x)).collect()?;
        let greatest = doubled.iter().max();
        faults.release_compiles(Err(anywarp::Error::new(ErrorKind::Compile, PLANTED)));
        assert_fails(x.copy_from_slice(doubled.as_slice()), ErrorKind::Compile, PLANTED);
        assert_fails(doubled.to_vec(), ErrorKind::Compile, PLANTED);
        assert_fails(greatest.wait(), ErrorKind::Compile, PLANTED);
        // A call that changes items in place never returns before it is queued.
        assert_fails(x.map_in_place(op!(|x: u32| x + 1)), ErrorKind::Compile, PLANTED);
        assert_eq!(x.to_vec()?, [1, 2, 3, 4]);
        device.wait()
    });
}

#[test]
fn an_event_follows_the_calls_before_it() {
    each_held_device(|device, faults, x| {
        let least = x.iter().min();
        faults.await_held_compiles(1);
        faults.release_compiles(Ok(()));
        device.default_stream().record()?.wait()?;
        assert!(least.is_done());
        assert_eq!(least.wait()?, Some(1));
        Ok(())
    });
}
