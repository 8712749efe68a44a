//! Users' own C++ kernels: compiling, launching, and the names of CUDA and HIP.
#![allow(unsafe_code)] // Launches C++ kernels.
#![allow(clippy::undocumented_unsafe_blocks)] // Each launch matches its kernel, or is refused.

mod sources;

use std::thread;

use anywarp::{
    BackendKind, ErrorKind, Result,
    kernel::{Kernel, Module, Program},
    prelude::*,
};

use crate::support::{assert_fails, assert_same, each_device, random, skipped};

/// One program for most tests, so that each backend compiles once.
fn module(device: &Device) -> Result<Module> {
    let program = Program::new("dialect.cu", include_str!("user_kernels/dialect.cu"));
    let kernels =
        "transform coordinates reverse<int,1> outer::block_sums collectives atomics maths";
    let program = kernels.split(' ').fold(program, Program::kernel);
    program.layout("Affine").layout("float4[3]").compile(device)
}

fn kernel(device: &Device, name: &str) -> Result<Kernel> {
    module(device)?.kernel(name)
}

#[derive(Clone, Copy, Item)]
#[repr(C)]
struct Affine {
    offset: u8,
    scale: i64,
}

fn check_transform(device: &Device, transform: &Kernel) -> Result<()> {
    let items = random(700, |bits| bits as i16 as i32);
    let (input, mut output) = (device.upload(&items)?, device.upload(&[-1i64; 700])?);
    let (f, total) = (Affine { offset: 200, scale: -(1 << 33) }, input.iter().sum());
    let launch = transform.launch(3, 256).arg(input.slice(3..)).arg(output.slice_mut(1..698));
    unsafe { launch.arg(f).arg(&total).arg(697u64).run()? };

    let extra = i64::from(f.offset) + i64::from(items.iter().sum::<i32>());
    let middle = items[3..].iter().map(|&x| f.scale * i64::from(x) + extra);
    assert_same(&output.to_vec()?, &[vec![-1], middle.collect(), vec![-1; 2]].concat());
    Ok(())
}

#[test]
fn arguments_are_slices_structs_scalars_and_pending_values() {
    each_device(|device| check_transform(device, &kernel(device, "transform")?));
}

#[test]
fn a_ready_module_loads() {
    each_device(|device| {
        let ready = unsafe { Module::load(device, module(device)?.image())? };
        assert!(ready.kernel("absent").is_err_and(|error| error.to_string().contains("absent")));
        assert_fails(unsafe { Module::load(device, &[]) }, ErrorKind::InvalidArgument, "empty");
        check_transform(device, &ready.kernel("transform")?)
    });
}

/// On the host each is a shared library, whose shared memory is a thread-local of the loader's.
#[test]
fn threads_load_modules_at_once() {
    each_device(|device| {
        let module = module(device)?;
        let load = || {
            (0..if device.backend().is_gpu() { 2 } else { 60 })
                .map(|_| unsafe { Module::load(device, module.image()) })
                .collect()
        };
        let loaded: Vec<Result<Vec<Module>>> = thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(load)).map(|thread| thread.join().unwrap()).into()
        });
        for modules in loaded {
            modules?.iter().try_for_each(|it| check_transform(device, &it.kernel("transform")?))?;
        }
        Ok(())
    });
}

#[test]
fn grids_and_blocks_have_three_axes() {
    each_device(|device| {
        let coordinates = kernel(device, "coordinates")?;
        let mut found = device.upload(&[0u32; 5 * 3 * 7 * 2 * 4 * 3])?;
        unsafe { coordinates.launch([2, 4, 3], [5, 3, 7]).arg(&mut found).run()? };
        let digits = |mut flat: u32| {
            let axes = [5, 3, 7, 2, 4, 3].into_iter().zip(0..);
            axes.fold(0, |number, (size, place)| {
                let digit = flat % size;
                flat /= size;
                number + digit * 10u32.pow(place)
            })
        };
        assert_same(&found.to_vec()?, &(0..found.len() as u32).map(digits).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn dynamic_shared_memory_reaches_the_limit() {
    each_device(|device| {
        let reverse = kernel(device, "reverse<int,1>")?;
        let bytes = reverse.max_shared_bytes();
        assert!(bytes > 48 << 10);
        let items = random(2 * (bytes / 4), |bits| bits as i16 as i32);
        let mut found = device.upload(&items)?;
        let launch = reverse.launch(2, 200).shared_bytes(bytes);
        unsafe { launch.arg(&mut found).arg(bytes as i32 / 4).run()? };
        let expected = items.chunks(bytes / 4).flat_map(|block| block.iter().rev().map(|x| x + 1));
        assert_same(&found.to_vec()?, &expected.collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn each_block_has_its_own_shared_memory() {
    each_device(|device| {
        let (block_sums, items) =
            (kernel(device, "outer::block_sums")?, random(3000, |bits| bits as i16 as i32));
        let (input, mut sums) = (device.upload(&items)?, device.upload(&[0i32; 30])?);
        for _ in 0..4 {
            unsafe {
                block_sums.launch(30, 100).shared_bytes(400).arg(&input).arg(&mut sums).run()?
            };
            let expected: Vec<i32> = items.chunks(100).map(|block| block.iter().sum()).collect();
            assert_same(&sums.to_vec()?, &expected);
        }
        Ok(())
    });
}

#[test]
fn collectives_follow_cuda_at_any_width() {
    each_device(|device| {
        let mut found = device.upload(&[[0u64; 12]; 128])?;
        unsafe { kernel(device, "collectives")?.launch(1, 128).arg(&mut found).run()? };
        let width = device.info().warp_size() as u64;
        let row = |t: u64| {
            let warp = t / width * width..(t / width + 1) * width;
            let votes = |vote: &dyn Fn(u64) -> bool| {
                warp.clone().map(|t| u64::from(vote(t)) << (t % width)).sum()
            };
            let down = |distance| if warp.contains(&(t + distance)) { t + distance } else { t };
            [
                warp.clone().sum(),
                t / 8 * 8 + 3,
                if t % 16 < 3 { t } else { t - 3 },
                down(5),
                votes(&|other| other % 3 == 0),
                2 * u64::from(warp.contains(&70)) + u64::from(!warp.contains(&5)),
                votes(&|other| other % 5 == t % 5),
                32,
                2,
                down(1),
                votes(&|other| other % 2 == 1),
                width,
            ]
        };
        assert_same(&found.to_vec()?, &(0..128).map(row).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn atomics_follow_cuda() {
    each_device(|device| {
        let (mut signed, mut words) = (device.upload(&[0i32; 3])?, device.upload(&[0u32; 8])?);
        let (mut wide, mut real) = (device.upload(&[0u64])?, device.upload(&[0f32])?);
        let atomics = kernel(device, "atomics")?;
        let launch = atomics.launch(3, 50).arg(&mut signed).arg(&mut words);
        unsafe { launch.arg(&mut wide).arg(&mut real).run()? };
        assert_eq!(signed.to_vec()?, [-(0..150).sum::<i32>(), -49, 49]);
        let squares = (0..150).fold(0, |bits, i| bits ^ (i * i));
        assert_eq!(words.to_vec()?, [0xfffff, squares, 150 % 7, 7 - 150 % 7, 1, 7, 149, 1]);
        assert_eq!((wide.get(0)?, real.get(0)?), (150 << 32, 75.0));
        Ok(())
    });
}

#[test]
fn vectors_and_maths_work() {
    each_device(|device| {
        let items = random(40, |bits| {
            [0, 16, 32, 48].map(|shift| f32::from((bits >> shift) as i16) / 8192.0)
        });
        let input = device.upload(&items)?;
        let (mut reals, mut bits) = (device.upload(&items)?, device.upload(&[[0u32; 4]; 40])?);
        let maths = kernel(device, "maths")?;
        unsafe { maths.launch(1, 40).arg(&input).arg(&mut reals).arg(&mut bits).run()? };
        for (([x, y, z, w], reals), bits) in
            items.into_iter().zip(reals.to_vec()?).zip(bits.to_vec()?)
        {
            let expected =
                [x.abs().sqrt() + 0.5, y.exp() + y.sin(), z.floor().exp2(), w.min(1.0) + w];
            let is_close = |i: usize| (reals[i] - expected[i]).abs() < 1e-4;
            assert!((0..4).all(is_close), "{reals:?} is not {expected:?}");
            let x = x.to_bits();
            let first = (x.trailing_zeros() + 1) % 33;
            assert_eq!(bits, [x.count_ones(), x.leading_zeros(), first, x.reverse_bits()]);
        }
        Ok(())
    });
}

#[test]
fn the_host_learns_layouts() {
    each_device(|device| {
        let module = module(device)?;
        assert_eq!(module.layout("Affine")?, std::alloc::Layout::new::<Affine>());
        let vectors = module.layout("float4[3]")?;
        assert_eq!((vectors.size(), vectors.align()), (48, 16));
        assert_fails(module.layout("int"), ErrorKind::InvalidArgument, "`Program::layout`");
        assert_fails(module.kernel("apply"), ErrorKind::InvalidArgument, "`Program::kernel`");
        Ok(())
    });
}

#[test]
fn queued_and_captured_launches_outlive_their_module() {
    each_device(|device| {
        let (stream, mut items) = (device.create_stream()?, device.upload(&[10, 20, 30])?);
        let reverse = kernel(device, "reverse<int,1>")?;
        let mut queue = || unsafe {
            reverse.launch(1, 2).shared_bytes(12).on(&stream).arg(&mut items).arg(3).run()
        };
        let (graph, ()) = device.capture(&mut queue)?;
        queue()?;
        drop(reverse);
        assert_eq!(items.to_vec()?, [31, 21, 11]);
        graph.launch()?;
        drop(graph);
        assert_eq!(items.to_vec()?, [12, 22, 32]);
        Ok(())
    });
}

#[test]
fn a_launch_beyond_a_limit_is_refused() {
    each_device(|device| {
        let (kernel, mut out) = (kernel(device, "coordinates")?, device.upload(&[7u32])?);
        let (threads, shared) = (kernel.max_block_threads(), kernel.max_shared_bytes());
        let rows = device.info().max_grid()[1];
        for (launch, words) in [
            (kernel.launch(1, [64, 64]), format!("4096 threads, and the limit is {threads}")),
            (kernel.launch(1, [1, 0]), "block is 0 along y".into()),
            (kernel.launch(-1, 1), "grid is -1 along x".into()),
            (kernel.launch(1u64 << 32, 1), "grid is 4294967296 along x".into()),
            (kernel.launch([1, rows + 1], 1), format!("limit is 0 to {rows}")),
            (kernel.launch(1, 1).shared_bytes(shared + 1), format!("limit is {shared}")),
        ] {
            assert_fails(unsafe { launch.arg(&out).run() }, ErrorKind::InvalidArgument, &words);
        }
        unsafe { kernel.launch(0, 1).arg(&mut out).run()? };
        assert_eq!(out.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn wrong_arguments_are_refused() {
    each_device(|device| {
        let (kernel, items) = (kernel(device, "reverse<int,1>")?, device.upload(&[7])?);
        let other =
            unsafe { anywarp::OpenOptions::new().open_wrapped(&device.info().id(), |same| same)? };
        let foreign = other.upload(&[7])?;
        let launch = || kernel.launch(0, 1);
        let mut cases = vec![
            (launch().arg(&foreign).arg(0), "another device"),
            (launch().on(device.default_stream()).arg(&foreign).arg(0), "another device"),
        ];
        if device.backend() == BackendKind::Hip {
            skipped("the checks of arguments, as HIP does not describe parameters");
        } else {
            cases.push((launch().arg(&items), "takes 2 arguments, and was given 1"));
            cases.push((launch().arg(&items).arg(0u64), "parameter 2 has 4 bytes"));
        }
        for (launch, words) in cases {
            assert_fails(unsafe { launch.run() }, ErrorKind::InvalidArgument, words);
        }
        Ok(())
    });
}

#[test]
fn a_compile_error_names_the_users_file_and_line() {
    each_device(|device| {
        let source = "#include \"sub/mine.h\"\n\n__global__ void k() { mine(WHAT); }";
        let program = Program::new("my dir/k.cu", source).define("WHAT=undeclared_name");
        let program = program.header("sub/mine.h", "__device__ void mine(int) {}");
        let error = program.compile_kernel(device, "k").unwrap_err();
        let text = error.to_string().replace("k.cu(3)", "k.cu:3");
        assert_eq!(error.kind(), ErrorKind::Compile);
        assert!(text.contains("my dir/k.cu:3") && text.contains("undeclared_name"), "{text}");

        let absent = Program::new("k.cu", "").compile_kernel(device, "absent<3>");
        assert_fails(absent, ErrorKind::Compile, "absent");
        for bad in [program.clone().header("../up.h", ""), program.kernel("two\nlines")] {
            assert_fails(bad.compile(device), ErrorKind::InvalidArgument, "cannot");
        }
        Ok(())
    });
}

/// ROCm 6 compiles these branches with their comparisons turned round, unless that is mended.
#[test]
fn branches_on_uniform_comparisons_go_the_right_way() {
    const SOURCE: &str = r#"
        #if defined(__AMDGCN__) && (defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__))
        extern "C" __device__ bool in_mask(unsigned) __asm("llvm.amdgcn.inverse.ballot.i32");
        #define AT_LEAST(a, b) in_mask(__builtin_amdgcn_uicmp(a, b, 35))
        #else
        #define AT_LEAST(a, b) (a >= b)
        #endif
        __global__ void compare(volatile unsigned* out, unsigned a, unsigned b) {
          if (AT_LEAST(a, 24u)) out[0] = 1;
          if (AT_LEAST(24u, b)) out[1] = 1;
          if (AT_LEAST(a, b)) out[2] = 1;
        }"#;
    each_device(|device| {
        if device.backend() == BackendKind::Cpu {
            return Ok(()); // It runs no C++.
        }
        let module = Program::new("compare.cu", SOURCE).kernel("compare").compile(device)?;
        let compare = module.kernel("compare")?;
        for (a, b) in [(23u32, 25u32), (24, 24), (25, 23)] {
            let mut out = device.filled(3, 0u32)?;
            unsafe { compare.launch(1, 1).arg(&mut out).arg(a).arg(b).run()? };
            assert_eq!(out.to_vec()?, [a >= 24, 24 >= b, a >= b].map(u32::from));
        }
        Ok(())
    });
}
