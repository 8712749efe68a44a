//! The names of CUDA, HIP and the standard library, in kernels written as they are for nvcc.
#![allow(unsafe_code)] // Launches C++ kernels.
#![allow(clippy::undocumented_unsafe_blocks)] // Each launch matches its kernel.

mod files;
mod functions;
mod groups;
mod variables;

use anywarp::{BackendKind, ErrorKind, kernel::Program};

use crate::support::{assert_fails, assert_same, each_device};

#[test]
fn a_kernel_for_nvcc_runs_unchanged() {
    const SOURCE: &str = r#"
        #include <cooperative_groups.h>
        #include <cooperative_groups/reduce.h>
        #include <cstdint>
        #include <cub/block/block_scan.cuh>
        #include <cuda_fp16.h>
        #include <iostream>
        #include <limits>
        #include <type_traits>
        namespace cg = cooperative_groups;

        extern "C" __global__ void offsets(const float* in, int32_t* out) {
          using Scan = cub::BlockScan<int32_t, 128>;
          __shared__ typename Scan::TempStorage storage;
          static_assert(std::is_integral<int32_t>::value, "");
          static_assert(std::numeric_limits<int32_t>::max() == INT32_MAX, "");
          static_assert(__CUDA_ARCH__ >= 700, "");

          const auto tile = cg::tiled_partition<32>(cg::this_thread_block());
          const __half item = __float2half(__ldg(in + threadIdx.x));
          int32_t sum = cg::reduce(tile, __half2int_rn(__hadd(item, item)), cg::plus<int32_t>());
          Scan(storage).ExclusiveSum(sum, sum);
          out[threadIdx.x] = sum;
        }"#;
    each_device(|device| {
        let kernel = Program::new("theirs.cu", SOURCE).compile_kernel(device, "offsets")?;
        let (ones, mut out) = (device.upload(&[1.0f32; 128])?, device.upload(&[0i32; 128])?);
        unsafe { kernel.launch(1, 128).arg(&ones).arg(&mut out).run()? };
        assert_same(&out.to_vec()?, &Vec::from_iter((0..128).map(|i| i * 64)));
        Ok(())
    });
}

/// The source checks itself: what it cannot assert as it compiles, it reports by its line.
#[test]
fn the_standard_headers_and_vectors_work() {
    each_device(|device| {
        let program = Program::new("standard.cu", include_str!("dialect/standard.cu"));
        let mut line = device.upload(&[-1i32])?;
        unsafe {
            program.compile_kernel(device, "check")?.launch(1, 1).arg(&mut line).arg(2).run()?
        };
        assert_eq!(line.to_vec()?, [0], "the line of a failed check");
        Ok(())
    });
}

#[test]
fn a_program_may_define_the_names_itself() {
    const SOURCE: &str = "
        typedef char int8_t;
        constexpr int M_E = 2;
        __device__ float normcdf(float) { return 10; }
        __device__ void operator+=(float2& a, float2 b) { a.x += b.x; }
        __global__ void k(int8_t* out) {
          float2 sum = make_float2(50, 0);
          sum += sum;
          *out = M_E + sum.x + normcdf(0.0f) * normcdf(0.0);
        }";
    each_device(|device| {
        // The GPUs' compilers have `normcdf` themselves.
        let source = match device.backend().is_gpu() {
            true => {
                SOURCE.replace("normcdf(float", "own(float").replace("normcdf(0.0f", "own(0.0f")
            }
            false => SOURCE.into(),
        };
        let (kernel, mut out) =
            (Program::new("k.cu", source).compile_kernel(device, "k")?, device.upload(&[0i8])?);
        unsafe { kernel.launch(1, 1).arg(&mut out).run()? };
        assert_eq!(out.to_vec()?, [107]);
        Ok(())
    });
}

#[test]
fn the_simulator_is_the_chip_that_a_program_names() {
    const SOURCE: &str = "
        #ifndef __CUDA_ARCH__
        #define __CUDA_ARCH__ 1
        #endif
        using Chip = char[__CUDA_ARCH__];";
    each_device(|device| {
        if device.backend().is_gpu() {
            return Ok(());
        }
        for (define, chip) in [("NONE", 900), ("__CUDA_ARCH__=750", 750), ("__CUDA_ARCH__=0", 1)] {
            let module =
                Program::new("k.cu", SOURCE).define(define).layout("Chip").compile(device)?;
            assert_eq!(module.layout("Chip")?.size(), chip);
        }
        Ok(())
    });
}

#[test]
fn what_the_dialect_lacks_is_an_error_that_says_so() {
    each_device(|device| {
        for (header, statement, words) in [
            (
                "cooperative_groups.h",
                "cooperative_groups::this_grid().sync()",
                "no cooperative launch",
            ),
            ("mma.h", "nvcuda::wmma::fill_fragment(0, 0)", "no tensor-core types"),
            ("cuda_runtime.h", "thrust::sort(0, 0)", "no Thrust"),
            ("iostream", "std::cout << 1", "device code only"),
        ] {
            let source = format!("#include <{header}>\n__global__ void k() {{\n  {statement};\n}}");
            let error = Program::new("k.cu", source).compile_kernel(device, "k").unwrap_err();
            let text =
                error.to_string().replace("k.cu(3)", "k.cu:3").replace("line 3 of k.cu", "k.cu:3");
            assert!(text.contains("k.cu:3") && text.contains(words), "{text}");
        }
        let absent = Program::new("k.cu", "#include <curand_kernel.h>").compile(device);
        assert_fails(absent, ErrorKind::Compile, "anywarp has no header curand_kernel.h");
        Ok(())
    });
}

#[test]
fn a_trap_stops_the_simulator_at_its_line() {
    each_device(|device| {
        if matches!(device.backend(), BackendKind::Sim32 | BackendKind::Sim64) {
            let kernel = Program::new("k.cu", "\n__global__ void k() { __trap(); }")
                .compile_kernel(device, "k")?;
            let stream = device.create_stream()?;
            unsafe { kernel.launch(1, 1).on(&stream).run()? };
            assert_fails(stream.wait(), ErrorKind::Device, "k.cu:2");
        }
        Ok(())
    });
}
