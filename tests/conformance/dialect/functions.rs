//! The built-in functions and the small floats, each against an oracle.

use std::{array, cmp::Ordering, fmt::Write};

use anywarp::{kernel::Program, prelude::*};
use half::{bf16, f16};

use crate::support::{Rng, assert_same, each_device};

/// A C++ expression, and its value for the same three operands.
type Case<T> = (&'static str, fn(T, T, T) -> f64);

/// Compares each case on each row of `operands`, which the expression has as `a`, `b` and `c` of the
/// C++ type `name`. A result may be off by `tolerance` of itself.
fn check<T: Item + std::fmt::Debug>(
    name: &str,
    operands: &[[T; 3]],
    tolerance: f64,
    cases: &[Case<T>],
) {
    let header = if name.starts_with("__") { "#include <cuda_fp8.h>" } else { "" };
    let mut source = format!(
        "{header}\n__global__ void k(const {name}* in, double* out) {{\n\
         const int i = blockIdx.x * blockDim.x + threadIdx.x;\n\
         const {name} a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];\n"
    );
    for (at, (expression, _)) in cases.iter().enumerate() {
        writeln!(source, "out[i * {} + {at}] = {expression};", cases.len()).unwrap();
    }
    let program = Program::new("cases.cu", source + "}");
    each_device(|device| {
        let input = device.upload(operands)?;
        let mut output = device.upload(&vec![0f64; operands.len() * cases.len()])?;
        let kernel = program.compile_kernel(device, "k")?;
        unsafe { kernel.launch(operands.len() / 16, 16).arg(&input).arg(&mut output).run()? };
        for (&[a, b, c], found) in operands.iter().zip(output.to_vec()?.chunks(cases.len())) {
            for ((expression, oracle), &found) in cases.iter().zip(found) {
                let expected = oracle(a, b, c);
                let is_right = found.to_bits() == expected.to_bits()
                    || found.is_nan() && expected.is_nan()
                    || (found - expected).abs() < tolerance * expected.abs();
                assert!(
                    is_right,
                    "{expression} of {a:?}, {b:?}, {c:?} is {found:e}, not {expected:e}"
                );
            }
        }
        Ok(())
    });
}

/// Rows of operands, of which a quarter are `edges`.
fn operands<T: Copy>(edges: &[T], make: impl Fn(u64) -> T) -> Vec<[T; 3]> {
    let mut rng = Rng::new(edges.len());
    let mut next = |_| match rng.below(4) {
        0 => edges[rng.below(edges.len())],
        _ => make(rng.bits()),
    };
    (0..256).map(|_| array::from_fn(&mut next)).collect()
}

fn bytes(a: u32, b: u32, op: fn(u8, u8) -> u8) -> f64 {
    u32::from_le_bytes(array::from_fn(|i| op(a.to_le_bytes()[i], b.to_le_bytes()[i]))).into()
}

#[test]
fn integer_intrinsics_follow_cuda() {
    fn wide(low: u32, high: u32) -> u64 {
        u64::from(high) << 32 | u64::from(low)
    }
    let operands = operands(&[0, 1, 32, u32::MAX, 1 << 31, 0x7f80_7f80], |bits| bits as u32);
    check::<u32>(
        "unsigned",
        &operands,
        0.0,
        &[
            ("__dp4a(int(a), int(b), int(c))", |a, b, c| {
                let part = |word: u32, i: usize| i32::from(word.to_le_bytes()[i] as i8);
                (0..4).fold(c as i32, |sum, i| sum.wrapping_add(part(a, i) * part(b, i))).into()
            }),
            ("__byte_perm(a, b, c & 0x7777)", |a, b, c| {
                let byte = |i| wide(a, b).to_le_bytes()[c as usize >> (4 * i) & 7];
                u32::from_le_bytes(array::from_fn(byte)).into()
            }),
            ("__umul24(a, b)", |a, b, _| (a << 8 >> 8).wrapping_mul(b << 8 >> 8).into()),
            ("__hadd(int(a), int(b))", |a, b, _| {
                ((f64::from(a as i32) + f64::from(b as i32)) / 2.0).floor() + 0.0
            }),
            ("__uhadd(a, b)", |a, b, _| a.midpoint(b).into()),
            ("__sad(a, b, c)", |a, b, c| (a as i32).abs_diff(b as i32).wrapping_add(c).into()),
            ("__funnelshift_l(a, b, c)", |a, b, c| (wide(a, b) << (c % 32) >> 32) as f64),
            ("__funnelshift_rc(a, b, c)", |a, b, c| ((wide(a, b) >> c.min(32)) as u32).into()),
            ("__bitextract_u32(a, 5, 9)", |a, _, _| (a >> 5 & 511).into()),
            ("__vsubss4(a, b)", |a, b, _| {
                bytes(a, b, |a, b| (a as i8).saturating_sub(b as i8) as u8)
            }),
            ("__vcmpgeu4(a, b)", |a, b, _| bytes(a, b, |a, b| if a >= b { 255 } else { 0 })),
            ("__vabsdiffu4(a, b)", |a, b, _| bytes(a, b, u8::abs_diff)),
            ("__vimax3_s32_relu(a, b, c)", |a, b, c| {
                [a, b, c].map(|x| x as i32).into_iter().fold(0, i32::max).into()
            }),
            ("__uint2float_ru(a)", |a, _, _| directed(a.into(), Ordering::Greater)),
            ("__ldcs(in + 3 * i) ^ __ldcg(in + 3 * i + 1)", |a, b, _| (a ^ b).into()),
        ],
    );
}

/// The `f32` that is `exact`, or else the nearest on that `side` of it.
fn directed(exact: f64, side: Ordering) -> f64 {
    let near = exact as f32;
    match (f64::from(near).partial_cmp(&exact), side) {
        (Some(Ordering::Less), Ordering::Greater) => near.next_up().into(),
        (Some(Ordering::Greater), Ordering::Less) => near.next_down().into(),
        _ => near.into(),
    }
}

#[test]
fn floats_round_as_their_names_say() {
    use Ordering::{Greater, Less};
    fn inward(exact: f64) -> f64 {
        directed(exact.abs(), Less).copysign(exact)
    }
    let edges = [0.0, -0.0, 0.5, 2.5, -1.5, 3e9, 1e-45, f32::MAX, f32::NEG_INFINITY, f32::NAN];
    let operands =
        operands(&edges, |bits| (bits as i32) as f32 / (1 << (bits >> 60)) as f32 / 999.0);
    // An `f64` holds a product exactly, and a quotient or a root too closely to pass an `f32`.
    check::<f32>(
        "float",
        &operands,
        0.0,
        &[
            ("__fmul_ru(a, b)", |a, b, _| directed(f64::from(a) * f64::from(b), Greater)),
            ("__fmul_rd(a, b)", |a, b, _| directed(f64::from(a) * f64::from(b), Less)),
            ("__fdiv_rz(a, b)", |a, b, _| inward(f64::from(a) / f64::from(b))),
            ("__fsqrt_ru(a)", |a, _, _| directed(f64::from(a).sqrt(), Greater)),
            ("__fsqrt_rn(a)", |a, _, _| a.sqrt().into()),
            ("__fsub_rd(a, a)", |a, _, _| if a.is_finite() { -0.0 } else { f64::NAN }),
            ("__dadd_ru(a, 1e-300)", |a, _, _| match f64::from(a) {
                0.0 => 1e-300,
                a if a.is_finite() => a.next_up(),
                a => a,
            }),
            ("__double2float_rd(a / 3.0)", |a, _, _| directed(f64::from(a) / 3.0, Less)),
            ("__float2int_rn(a)", |a, _, _| (a.round_ties_even() as i32).into()),
            ("__float2uint_ru(a)", |a, _, _| (a.ceil() as u32).into()),
            ("nextafterf(a, INFINITY)", |a, _, _| a.next_up().into()),
        ],
    );
}

#[test]
fn special_functions_agree_with_their_definitions() {
    let operands = operands(&[0.4, 0.999, 1e-3], |bits| (bits % 9973 + 1) as f64 / 9975.0);
    check::<f64>(
        "double",
        &operands,
        1e-9,
        &[
            ("erf(erfinv(-a))", |a, _, _| -a),
            ("erfc(erfcinv(a * 1e-200))", |a, _, _| a * 1e-200),
            ("normcdf(normcdfinv(a))", |a, _, _| a),
            ("erfcx(a + 1e6) * (a + 1e6)", |_, _, _| std::f64::consts::FRAC_2_SQRT_PI / 2.0),
            ("erfcx(a) / erfc(a)", |a, _, _| (a * a).exp()),
            ("sinpi(a + 1e3)", |a, _, _| (a * std::f64::consts::PI).sin()),
            ("cospi(a / 4 - 1)", |a, _, _| -(a * std::f64::consts::FRAC_PI_4).cos()),
            ("rnorm3d(a, b, c)", |a, b, c| 1.0 / a.hypot(b).hypot(c)),
            ("j1(a) * y0(a) - j0(a) * y1(a)", |a, _, _| std::f64::consts::FRAC_2_PI / a),
            ("cyl_bessel_i0(1.0) + cyl_bessel_i1(1.0)", |_, _, _| 1.831_224_981_744_493),
        ],
    );
}

/// The cases that `__half` and `__nv_bfloat16` share. `half` rounds an `f32` correctly.
macro_rules! narrow_cases {
    ($T:ty, $name:literal) => {
        [
            ("a + b", |a, b, _| (a + b).into()),
            ("a * b - c", |a, b, c| (a * b - c).into()),
            ("a / b", |a, b, _| (a / b).into()),
            (concat!("(make_", $name, "2(a, b) * make_", $name, "2(b, c)).y"), |_, b, c| {
                (b * c).into()
            }),
            ("__hfma(a, b, -(a * b))", |a, b, _| {
                let lost = f64::from(a) * f64::from(b) - f64::from(a * b);
                <$T>::from_f32(lost as f32).into()
            }),
            ("__hmax(a, b) + decltype(a)(0)", |a, b, _| f64::from(a).max(b.into()) + 0.0),
            ("(a < b) + 2 * (a != b) + 4 * __hgeu(a, b)", |a, b, _| {
                let is_less = a < b;
                f64::from(u8::from(is_less) + 2 * u8::from(a != b) + 4 * u8::from(!is_less))
            }),
            (concat!("__", $name, "2int_rn(a)"), |a, _, _| {
                (f64::from(a).round_ties_even() as i32).into()
            }),
            (concat!("__float2", $name, "_rz(fabsf(a) / 3)"), |a, _, _| {
                let exact = f32::from(a).abs() / 3.0;
                let near = <$T>::from_f32(exact);
                <$T>::from_bits(near.to_bits() - u16::from(f32::from(near) > exact)).into()
            }),
            ("__shfl_xor_sync(__activemask(), __ldg(in + 3 * (i ^ 1)), 1)", |a, _, _| a.into()),
        ]
    };
}

/// The nearest of the `codes` finite numbers from 0 up that have `bits` bits of fraction, ties to even.
fn fp8(x: f16, bits: i32, bias: i32, codes: i32) -> f64 {
    let value =
        |code: i32| match (code >> bits, f64::from(code % (1 << bits)) / f64::from(1 << bits)) {
            (0, fraction) => fraction * 2f64.powi(1 - bias),
            (exponent, fraction) => (1.0 + fraction) * 2f64.powi(exponent - bias),
        };
    let size = f64::from(x).abs().min(1e6);
    let key = |code: &i32| ((value(*code) - size).abs().to_bits(), code % 2);
    if x.is_nan() {
        f64::NAN
    } else {
        value((0..codes).min_by_key(key).unwrap()).copysign(x.into())
    }
}

#[test]
fn halves_and_fp8_round_to_nearest() {
    let edges = [0, 0x8000, 1, 0x3e00, 0x4100, 0x5f40, 0x7bff, 0xfc00, 0x7e00].map(f16::from_bits);
    let shared: [Case<f16>; 10] = narrow_cases!(f16, "half");
    let own: [Case<f16>; 5] = [
        ("float(__nv_fp8_e4m3(a))", |a, _, _| fp8(a, 3, 7, 0x7f)),
        ("float(__hip_fp8_e5m2(a))", |a, _, _| fp8(a, 2, 15, 0x7c)),
        ("float(__hip_fp8_e4m3_fnuz(a))", |a, _, _| fp8(a, 3, 8, 0x80) + 0.0),
        ("float2(__nv_fp8x2_e4m3(half2(a, b))).y", |_, b, _| fp8(b, 3, 7, 0x7f)),
        // Rounding to `float` first would make a tie of it.
        ("__double2half(1 + 0x1p-11 + 0x1p-40)", |_, _, _| 1.0 + 2f64.powi(-10)),
    ];
    let operands = operands(&edges, |bits| f16::from_bits(bits as u16));
    check("__half", &operands, 0.0, &[&shared[..], &own].concat());
}

#[test]
fn bfloats_round_to_nearest() {
    let edges = [0, 0x8000, 0x3fc0, 0x4020, 0xff80, 0x7fc0].map(bf16::from_bits);
    let operands = operands(&edges, |bits| bf16::from_f32(f16::from_bits(bits as u16).into()));
    check("__nv_bfloat16", &operands, 0.0, &narrow_cases!(bf16, "bfloat16"));
}

#[test]
fn narrow_atomics_leave_their_neighbours_alone() {
    const SOURCE: &str = "
        #include <cuda_bf16.h>
        __global__ void k(__half* halves, __nv_bfloat162* pair, unsigned short* shorts, float* most) {
          const int i = blockIdx.x * blockDim.x + threadIdx.x;
          atomicAdd(halves + 1 + i % 2, __half(1 + i % 2));
          atomicAdd(pair, __floats2bfloat162_rn(1, -2));
          for (unsigned short seen = 0, old = 1; old != seen;) old = seen, seen = atomicCAS(shorts + 1, old, old + 3);
          atomicMax(most, float(i));
          atomicAdd_system(most + 1, 1.0f);
        }";
    each_device(|device| {
        let (mut halves, mut pair) =
            (device.upload(&[f16::ONE; 4])?, device.upload(&[bf16::ZERO; 2])?);
        let (mut shorts, mut most) = (device.upload(&[7u16; 2])?, device.upload(&[0f32; 2])?);
        let kernel = Program::new("k.cu", SOURCE).compile_kernel(device, "k")?;
        unsafe {
            kernel
                .launch(2, 50)
                .arg(&mut halves)
                .arg(&mut pair)
                .arg(&mut shorts)
                .arg(&mut most)
                .run()?
        };
        assert_same(&halves.to_vec()?, &[1.0, 51.0, 101.0, 1.0].map(f16::from_f32));
        assert_same(&pair.to_vec()?, &[100.0, -200.0].map(bf16::from_f32));
        assert_eq!((shorts.to_vec()?, most.to_vec()?), (vec![7, 307], vec![99.0, 100.0]));
        Ok(())
    });
}
