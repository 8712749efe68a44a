//! The `Backend` contract on a GPU, real or virtual.
// These tests are the backend's caller: they keep each handle and buffer alive while it is in use.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod rig;

use std::{thread, time::Duration};

use anywarp_core::{Arg, BackendKind, ErrorKind, Launch, Memory, driver::loader::Library};
use rig::rig;

#[test]
fn constants_and_properties_agree_with_the_header() {
    let Some(rig) = rig() else { return };
    let (properties, mut numbers) = (rig.gpu.properties(), [0; 3]);
    rig.module.read_constant("numbers", &mut numbers).unwrap();
    assert_eq!(numbers[..2], [42, properties.warp_size]);
    assert!(numbers[2] <= properties.shared_memory_per_block, "{properties:?}");
    assert!(properties.memory > 0 && properties.processors > 0 && !properties.name.is_empty());

    let sizes = rig.module.parameter_sizes(rig.module.kernel("add").unwrap());
    assert!(sizes.is_none_or(|sizes| sizes == [8, 1, 8]));
}

#[test]
fn mistakes_are_errors_and_the_device_carries_on() {
    let Some(rig) = rig() else { return };
    let invalid = [
        rig.module.kernel("absent").unwrap_err(),
        rig.module.kernel("a\0dd").unwrap_err(),
        rig.module.read_constant("absent", &mut [0]).unwrap_err(),
        rig.module.read_constant("numbers", &mut [0; 4]).unwrap_err(),
    ];
    assert_eq!(invalid.map(|error| error.kind()), [ErrorKind::InvalidArgument; 4]);
    for memory in [Memory::Device, Memory::Pinned] {
        for bytes in [1 << 50, usize::MAX] {
            let error = rig.gpu.allocate(memory, bytes).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
        }
    }
    assert!(unsafe { rig.gpu.load(b"not an image") }.is_err());

    let (data, add) = (rig.pinned(&[1, 2, 3]), rig.module.kernel("add").unwrap());
    let shape = Launch { grid: [1; 3], block: [2048, 1, 1], shared_bytes: 0 };
    let args = [Arg::new(&data), Arg::new(&1u8), Arg::new(&3u64)];
    let error = unsafe { rig.gpu.launch(rig.stream, add, &shape, &args) }.unwrap_err();
    assert!(error.to_string().contains("2048"), "{error}");
    rig.add(rig.stream, data, 1);
    assert_eq!(rig.read(data, 3), [2, 3, 4]);
}

#[test]
fn copies_and_clears_at_any_offset_from_any_thread() {
    let Some(rig) = rig() else { return };
    let (rig, host) = (&*rig, rig.pinned(&[!0, 2, 3, 9, 9, 9, 9]));
    let work = || unsafe {
        let [a, b] = [0, 12].map(|bytes| rig.gpu.allocate(Memory::Device, bytes + 12).unwrap());
        assert_eq!([a % 256, b % 256, host % 256], [0; 3]);
        rig.gpu.copy(rig.stream, a, host, 12).unwrap();
        rig.gpu.clear(rig.stream, a + 1, 2).unwrap();
        rig.gpu.copy(rig.stream, b + 4, a, 12).unwrap();
        rig.add(rig.stream, b + 4, 0);
        rig.gpu.copy(rig.stream, host + 12, b + 4, 12).unwrap();
        rig.gpu.clear(rig.stream, host + 24, 4).unwrap();
        rig.finish(rig.stream);
        rig.gpu.free(Memory::Device, a, 12);
    };
    thread::scope(|scope| scope.spawn(work).join().unwrap());
    assert_eq!(rig.read(host + 12, 4), [0xff00_00ff, 2, 3, 0]);
}

#[test]
fn a_kernel_gets_all_the_shared_memory() {
    let Some(rig) = rig() else { return };
    let (_, bytes) = rig.module.limits(rig.module.kernel("reverse").unwrap()).unwrap();
    assert_eq!(bytes, rig.gpu.properties().shared_memory_per_block - 16);
    let (out, words) = (rig.pinned(&[0; 64]), bytes / 4);
    rig.launch(rig.stream, "reverse", 64, bytes, &[Arg::new(&out), Arg::new(&words)]);
    assert_eq!(rig.read(out, 64), Vec::from_iter((0..words).rev().take(64)));
}

#[test]
fn shuffles_read_the_lanes_they_name() {
    let Some(rig) = rig() else { return };
    let width = rig.gpu.properties().warp_size;
    let rows = (0..2).flat_map(|_| 0..width.ilog2()).flat_map(|bit| (0..5).map(move |k| (bit, k)));
    let words = rows.clone().count() * width as usize;
    let out = rig.pinned(&vec![0; words]);
    rig.launch(rig.stream, "shuffles", width, 0, &[Arg::new(&out), Arg::new(&1)]);
    for ((bit, kind), row) in rows.zip(rig.read(out, words).chunks(width as usize)) {
        for (lane, &read) in (0u32..).zip(row) {
            let step = 1 << bit;
            let from =
                [lane.wrapping_sub(step), lane + step, lane ^ step, step, width - step][kind];
            assert!(from >= width || read == from, "kind {kind}, step {step}: {row:?}");
        }
    }
}

#[test]
fn a_shuffle_reads_lanes_that_skip_its_use() {
    let Some(rig) = rig() else { return };
    let width = rig.gpu.properties().warp_size;
    let words = |item: u64| [item as u32, (item >> 32) as u32];
    let items = (0..width).map(|lane| u64::from(lane) * 0x2_0000_0006 + 3);
    let data = rig.pinned(&Vec::from_iter(items.clone().flat_map(words)));
    rig.launch(rig.stream, "scan_wide", width, 0, &[Arg::new(&data)]);
    let products = items.scan(1u64, |product, item| {
        *product = product.wrapping_mul(item);
        Some(*product)
    });
    assert_eq!(rig.read(data, 2 * width as usize), Vec::from_iter(products.flat_map(words)));
}

#[test]
fn nothing_waits_for_a_held_stream() {
    let Some(rig) = rig() else { return };
    let (gpu, data) = (&rig.gpu, rig.pinned(&[1, 2, 3]));
    let held = gpu.create_stream().unwrap();
    rig.add(held, data, 0);
    let gate = rig.gate(held);
    unsafe {
        let [start, end] = [true; 2].map(|timed| gpu.create_event(timed).unwrap());
        gpu.record(held, start).unwrap();
        let still_held = |call: &str| assert!(!gpu.is_done(start).unwrap(), "{call} waited");
        rig.add(held, data, 10);
        still_held("launch");
        let device = gpu.allocate(Memory::Device, 64 << 20).unwrap();
        still_held("allocate");
        let pinned = gpu.allocate(Memory::Pinned, 8 << 20).unwrap();
        still_held("allocate pinned");
        gpu.copy(held, device, data, 12).unwrap();
        still_held("copy to the device");
        gpu.copy(held, device + 256, device, 12).unwrap();
        still_held("copy on the device");
        gpu.copy(held, pinned, device + 256, 12).unwrap();
        still_held("copy from the device");
        gpu.clear(held, device, 4).unwrap();
        still_held("clear");
        rig.module.read_constant("numbers", &mut [0; 3]).unwrap();
        still_held("read_constant");

        let reached = gpu.create_event(false).unwrap();
        gpu.record(held, reached).unwrap();
        gpu.queue_wait(rig.stream, reached).unwrap();
        gpu.destroy_event(reached);
        still_held("destroy_event");
        gpu.destroy_stream(held);
        still_held("destroy_stream");
        let pause = rig.gate(rig.stream);
        rig.add(rig.stream, pinned, 100);
        gpu.record(rig.stream, end).unwrap();

        drop(gate);
        gpu.wait(start).unwrap();
        thread::sleep(Duration::from_millis(20));
        drop(pause);
        assert_eq!(rig.read(pinned, 3), [111, 112, 113]);
        assert!(gpu.is_done(end).unwrap());
        assert!(gpu.elapsed(start, end).unwrap() >= Duration::from_millis(19));
        assert_eq!(gpu.elapsed(end, start).unwrap(), Duration::ZERO);
    }
}

#[test]
fn a_graph_replays_and_the_rest_goes_on_during_capture() {
    let Some(rig) = rig() else { return };
    let (gpu, stream, other) = (&rig.gpu, rig.stream, rig.gpu.create_stream().unwrap());
    let (data, aside) = (rig.pinned(&[1, 2, 3]), rig.pinned(&[5; 3]));
    unsafe {
        gpu.begin_capture(stream).unwrap();
        let device = gpu.allocate(Memory::Device, 12).unwrap();
        gpu.copy(stream, device, data, 12).unwrap();
        gpu.clear(stream, device, 4).unwrap();
        gpu.clear(stream, device, 0).unwrap();
        rig.add(stream, device, 10);
        gpu.copy(stream, data, device, 12).unwrap();

        rig.module.read_constant("numbers", &mut [0; 3]).unwrap();
        rig.add(other, aside, 1);
        rig.finish(other);
        gpu.free(Memory::Device, gpu.allocate(Memory::Device, 1).unwrap(), 1);
        gpu.free(Memory::Pinned, gpu.allocate(Memory::Pinned, 1).unwrap(), 1);
        let mut graph = gpu.end_capture(stream).unwrap();
        graph.instantiate().unwrap();
        assert_eq!([rig.read(data, 3), rig.read(aside, 3)], [[1, 2, 3], [6; 3]]);

        graph.launch(stream).unwrap();
        graph.launch(stream).unwrap();
        assert_eq!(rig.read(data, 3), [10, 22, 23]);

        gpu.begin_capture(stream).unwrap();
        let mut empty = gpu.end_capture(stream).unwrap();
        empty.instantiate().unwrap();
        empty.launch(stream).unwrap();
    }
}

#[test]
fn the_driver_vouches_only_for_ranges_inside_one_allocation() {
    let Some(rig) = rig() else { return };
    const BYTES: usize = 4 << 20;
    for memory in [Memory::Device, Memory::Pinned] {
        let start = rig.gpu.allocate(memory, BYTES).unwrap();
        assert_eq!(rig.gpu.locate(start + 4, BYTES - 4).unwrap(), start + 4);
        for (address, bytes) in [(start + 4, BYTES), (start, usize::MAX), (8, 4), (usize::MAX, 2)] {
            let error = rig.gpu.locate(address, bytes).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
        }
    }
}

#[test]
fn portable_code_runs_where_the_compiler_does_not_know_the_chip() {
    let Some(rig) = rig() else { return };
    let target = rig.gpu.properties().target.strip_prefix("sm_").and_then(|it| it.parse().ok());
    if target.is_none_or(|version: u32| version < 80) {
        return anywarp_driver_tests::skip("PTX, which needs sm_80 or later");
    }
    let (compiler, source) = (rig.gpu.compiler().unwrap(), include_str!("kernels.cu"));
    let ptx = anywarp_driver_tests::CUDA.compile(compiler, "sm_9990", source, &[]).unwrap().image;
    assert!(String::from_utf8_lossy(&ptx).contains(".target sm_80"));
    let (module, data, mut numbers) =
        (unsafe { rig.gpu.load(&ptx) }.unwrap(), rig.pinned(&[1, 2, 3]), [0; 3]);
    module.read_constant("numbers", &mut numbers).unwrap();
    let shape = Launch { grid: [1; 3], block: [64, 1, 1], shared_bytes: 0 };
    let amount = numbers[0] as u8;
    let args = [Arg::new(&data), Arg::new(&amount), Arg::new(&3u64)];
    unsafe { rig.gpu.launch(rig.stream, module.kernel("add").unwrap(), &shape, &args) }.unwrap();
    assert_eq!(rig.read(data, 3), [43, 44, 45]);
}

#[test]
fn a_capture_that_another_thread_spoils_names_the_cause() {
    let Some(rig) = rig() else { return };
    if rig.gpu.properties().backend != BackendKind::Hip {
        return anywarp_driver_tests::skip("a spoilt capture, as only HIP lets a copy spoil one");
    }
    let (stream, data) = (rig.gpu.create_stream().unwrap(), rig.pinned(&[1, 2, 3]));
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let file = maps.split_whitespace().find(|word| word.contains("libamdhip64")).unwrap();
    type Memcpy = unsafe extern "C" fn(usize, usize, usize, u32) -> u32;
    let memcpy = unsafe { *Library::new(file).unwrap().get::<Memcpy>(b"hipMemcpy\0").unwrap() };
    unsafe {
        rig.gpu.begin_capture(stream).unwrap();
        assert_ne!(thread::spawn(move || memcpy(data, data + 4, 4, 4)).join().unwrap(), 0);
        let errors = [rig.gpu.clear(stream, data, 4).err(), rig.gpu.end_capture(stream).err()];
        for error in errors.map(|error| error.unwrap().to_string()) {
            assert!(error.contains("another thread") && error.contains("hipMemcpy"), "{error}");
        }
        rig.gpu.destroy_stream(stream);
    }
    rig.add(rig.stream, data, 1);
    assert_eq!(rig.read(data, 3), [2, 3, 4]);
}
