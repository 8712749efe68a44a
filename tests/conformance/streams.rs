//! Streams, events, pending results and pinned memory.
//!
//! A GPU may wait for every stream when it loads a kernel, so a test runs its calls once before it
//! closes a gate.

use std::{
    cell::RefCell,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    task::{Context, Poll, Wake, Waker},
    thread,
    time::Duration,
};

use anywarp::{ErrorKind, Event, Graph, PinnedVec, Result, prelude::*};

use crate::support::*;

#[test]
fn calls_return_before_their_work_runs() {
    each_gated_device(|device| {
        let stream = device.create_stream()?;
        let x = stream.upload(&[5u32, 1, 2, 7, 3])?;
        let (mut small, mut host) = (stream.filled(5, 0u32)?, device.pinned(5, 0u32)?);
        let mut pipeline = |host: &mut PinnedVec<u32>| -> Result<Pending<u32>> {
            let count = x.iter().filter(op!(|x: u32| x < 4)).write_to(&mut small);
            small.prefix_mut(&count).inclusive_scan_in_place(Sum)?;
            small.copy_to_pinned(host)?;
            drop(stream.upload(&[1u8; 100])?);
            Ok(small.prefix(&count).iter().sum())
        };
        let earlier = pipeline(&mut host)?;

        let gate = stream.gate()?;
        let (total, end) = (pipeline(&mut host)?, stream.record()?);
        assert_eq!(earlier.wait()?, 1 + 3 + 6);
        assert!(!total.is_done() && !end.is_done());
        gate.open();
        assert_eq!(total.wait()?, 1 + 3 + 6);
        assert_eq!(host.as_slice()?, [1, 3, 6, 0, 0]);
        end.wait()?;
        assert!(total.is_done() && end.is_done());
        Ok(())
    });
}

#[test]
fn filter_sort_and_reduce_by_key_need_no_wait_between() {
    each_gated_device(|device| {
        let (stream, len) = (device.create_stream()?, many(device));
        let (mut x, room) = (stream.filled(len, 0u32)?, || stream.filled(len, 0u32));
        let (mut kept, mut keys, mut sums) = (room()?, room()?, room()?);
        let mut pipeline = |x: &DeviceVec<u32>| -> Result<Pending<usize>> {
            let count = x.iter().filter(op!(|x: u32| x < 4)).write_to(&mut kept);
            kept.prefix_mut(&count).sort()?;
            let sorted = kept.prefix(&count).iter();
            Ok(sorted.by_key(sorted).sum().write_to(&mut keys, &mut sums))
        };
        pipeline(&x)?.wait()?;

        let items = random(len, |bits| bits as u32 % 6);
        x.copy_from_host(&items)?;
        let gate = stream.gate()?;
        let groups = pipeline(&x)?;
        assert!(!groups.is_done());
        gate.open();
        let sum_of = |key| items.iter().filter(|&&item| item == key).sum::<u32>();
        assert_eq!(keys.prefix(&groups).to_vec()?, [0, 1, 2, 3]);
        assert_eq!(sums.prefix(&groups).to_vec()?, [0, 1, 2, 3].map(sum_of));
        Ok(())
    });
}

#[test]
fn a_buffer_is_ordered_across_streams() {
    each_gated_device(|device| {
        let (a, b) = (device.create_stream()?, device.create_stream()?);
        let mut x = a.filled(3, 1u32)?;
        x.iter().sum().wait()?;

        let gate = a.gate()?;
        x.fill(2)?;
        let after_write = x.iter().on(&b).sum();
        assert!(!after_write.is_done());
        gate.open();
        assert_eq!(after_write.wait()?, 6);

        let gate = b.gate()?;
        let before_write = x.iter().on(&b).sum();
        x.fill(5)?;
        gate.open();
        assert_eq!((before_write.wait()?, x.to_vec()?), (6, vec![5; 3]));
        Ok(())
    });
}

#[test]
fn memory_in_use_on_another_stream_is_not_handed_out() {
    each_gated_device(|device| {
        let (a, b) = (device.create_stream()?, device.create_stream()?);
        let x = a.upload(&[1u32, 2, 3])?;
        x.iter().sum().wait()?;
        let gate = b.gate()?;
        let sum = x.iter().on(&b).sum();
        drop((x, b));
        assert_eq!(a.upload(&[9u32, 9, 9])?.to_vec()?, [9; 3]);
        gate.open();
        assert_eq!(sum.wait()?, 6);
        Ok(())
    });
}

#[test]
fn an_upload_keeps_no_borrow() {
    each_gated_device(|device| {
        let stream = device.create_stream()?;
        let mut x = stream.upload(&[0u32])?;
        x.iter().sum().wait()?;
        let gate = stream.gate()?;
        let mut source = vec![1];
        x.copy_from_host(&source)?;
        let first = x.clone();
        source[0] = 2;
        x.copy_from_host(&source)?;
        drop(source);
        std::mem::forget(x.iter().sum());
        gate.open();
        assert_eq!((first.get(0)?, x.get(0)?), (1, 2));
        Ok(())
    });
}

#[test]
fn a_stream_runs_after_events_of_any_device() {
    each_gated_device(|device| {
        let elsewhere = Device::open("cpu")?.create_stream()?;
        let (near, follower) = (device.create_stream()?, device.create_stream()?);
        let start = follower.record()?;
        let (far_gate, near_gate) = (elsewhere.gate()?, near.gate()?);
        let both = Event::join([&elsewhere.record()?, &near.record()?]);
        follower.run_after(&both)?;
        let end = follower.record()?;
        for gate in [near_gate, far_gate] {
            thread::sleep(Duration::from_millis(10));
            assert!(!both.is_done() && !end.is_done());
            gate.open();
        }
        assert!(end.duration_since(&start)? >= Duration::from_millis(15));
        assert_eq!(start.duration_since(&end)?, Duration::ZERO);
        assert_fails(both.duration_since(&start), ErrorKind::InvalidArgument, "different devices");
        Ok(())
    });
}

#[test]
fn another_device_is_followed_after_a_pause() -> Result<()> {
    let open = || open_private("cpu")?.create_stream();
    let (leader, follower) = (open()?, open()?);
    // The pause outlasts the thread that watches the leader.
    for pause in [0, 1500] {
        thread::sleep(Duration::from_millis(pause));
        let gate = leader.gate()?;
        follower.run_after(&leader.record()?)?;
        let end = follower.record()?;
        assert!(!end.is_done());
        gate.open();
        end.wait()?;
    }
    Ok(())
}

#[test]
fn a_future_is_woken_once() {
    struct Unpark(thread::Thread, AtomicUsize);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.1.fetch_add(1, Ordering::SeqCst);
            self.0.unpark();
        }
    }

    each_gated_device(|device| {
        let stream = device.create_stream()?;
        let x = stream.upload(&[1u32, 2, 3])?;
        x.iter().sum().wait()?;
        let gate = stream.gate()?;
        let mut sum = pin!(async { x.iter().sum().await });
        let wakes = Arc::new(Unpark(thread::current(), AtomicUsize::new(0)));
        let waker = Waker::from(wakes.clone());
        assert!(sum.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        thread::sleep(Duration::from_millis(10));
        assert_eq!(wakes.1.load(Ordering::SeqCst), 0);
        gate.open();
        while wakes.1.load(Ordering::SeqCst) == 0 {
            thread::park();
        }
        assert!(matches!(sum.poll(&mut Context::from_waker(&waker)), Poll::Ready(Ok(6))));
        Ok(())
    });
}

#[test]
fn threads_share_buffers_and_streams() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Device, Stream, Event, Graph, Pending<u8>, DeviceVec<u8>, PinnedVec<u8>)>();
    is_shareable::<(DeviceSlice<'_, u8>, DeviceSliceMut<'_, u8>, anywarp::Error)>();

    each_device(|device| {
        let (ones, shared) = (device.filled(1500, 1u32)?, device.create_stream()?);
        let work = |stream: &Stream| -> Result<()> {
            for len in (100..1500).step_by(300) {
                let sums = ones.slice(..len).iter().on(stream).inclusive_scan(Sum).collect()?;
                assert_eq!(sums.iter().on(&shared).sum().wait()? as usize, len * (len + 1) / 2);
            }
            Ok(())
        };
        let streams = [&device.create_stream()?, &shared, &shared, device.default_stream()];
        thread::scope(|scope| {
            let workers = streams.map(|stream| scope.spawn(|| work(stream)));
            workers.into_iter().try_for_each(|worker| worker.join().unwrap())
        })
    });
}

#[test]
fn exit_is_clean_with_buffers_left_behind() {
    if let Some(stderr) = rerun_alone() {
        return assert!(stderr.lines().all(|line| line.starts_with("SKIPPED")), "{stderr}");
    }
    thread_local!(static LOCAL: RefCell<Vec<DeviceVec<u32>>> = RefCell::default());
    static GLOBAL: std::sync::Mutex<Vec<DeviceVec<u32>>> = std::sync::Mutex::new(Vec::new());
    each_device(|device| {
        let x = device.create_stream()?.upload(&[1u32; 1000])?;
        LOCAL.with_borrow_mut(|kept| kept.push(x.clone()));
        GLOBAL.lock().unwrap().push(x.clone());
        thread::spawn(move || (thread::sleep(Duration::from_secs(1000)), x));
        Ok(())
    });
}

#[test]
fn a_closed_gate_hangs_no_call_that_does_not_follow_it() {
    each_gated_device(|device| {
        let streams = (0..40).map(|_| device.create_stream()).collect::<Result<Vec<_>>>()?;
        let total = |stream: &Stream| stream.range(0u32..4).sum().wait();
        streams.iter().try_for_each(|stream| total(stream).map(drop))?;
        let (first, second) = (streams[0].gate()?, streams[1].gate()?);
        drop(streams[0].range(0u32..4).sum());
        second.open();
        for stream in &streams[1..] {
            assert_eq!(total(stream)?, 6);
        }
        device.trim()?;
        match device.range(0u16..4).product().wait() {
            Ok(product) => assert!(product == 0 && !device.backend().is_gpu()),
            refused => assert_fails(refused, ErrorKind::InvalidArgument, "while a gate is closed"),
        }
        first.open();
        assert_eq!(device.range(1u16..4).product().wait()?, 6);
        Ok(())
    });
}

#[test]
#[allow(unsafe_code)] // Adopts a stream.
fn a_stream_outlives_its_events() {
    each_private_device(|device| {
        let (theirs, (released, is_released)) = (device.create_stream()?, mpsc::channel());
        // SAFETY: the stream is this device's, and outlasts the release.
        let ours = unsafe {
            Stream::from_raw(device, theirs.as_raw(), move || released.send(()).unwrap())?
        };
        let (sum, event) = (ours.range(0u32..4).sum().wait()?, ours.record()?);
        drop(ours);
        event.wait()?;
        assert!(sum == 6 && is_released.recv_timeout(Duration::from_millis(50)).is_err());
        drop(event);
        is_released.recv_timeout(Duration::from_secs(30)).unwrap();
        Ok(())
    });
}

#[test]
#[allow(unsafe_code)] // Takes over foreign memory.
fn a_release_that_blocks_delays_no_future() -> Result<()> {
    struct Send(mpsc::Sender<()>);
    impl Wake for Send {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }

    let stream = open_private("cpu")?.create_stream()?;
    let ((_unblock, blocked), (woken, is_woken)) = (mpsc::channel::<()>(), mpsc::channel());
    // SAFETY: there are no items.
    drop(unsafe {
        DeviceVec::<u8>::from_raw_parts(&stream, std::ptr::null_mut(), 0, move || {
            _ = blocked.recv()
        })?
    });
    stream.wait()?;
    let (gate, waker) = (stream.gate()?, Waker::from(Arc::new(Send(woken))));
    let mut sum = pin!(stream.range(0u32..4).sum());
    assert!(sum.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    thread::sleep(Duration::from_millis(50));
    gate.open();
    is_woken.recv_timeout(Duration::from_secs(30)).unwrap();
    Ok(())
}
