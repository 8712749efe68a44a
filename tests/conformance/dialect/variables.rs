//! `__constant__` and `__device__` variables, from Rust.

use anywarp::{
    ErrorKind, Result,
    kernel::{Module, Program},
    prelude::*,
};

use crate::support::{assert_fails, each_device};

const SOURCE: &str = "
    struct Line { int scale; float offset; };
    __constant__ Line line;
    namespace tables { __constant__ int weights[4] = {1, 2, 3, 4}; }
    static __device__ int sums[4];
    __device__ short unused = 9;
    __device__ const int fixed = 1;
    __global__ void add() {
      sums[threadIdx.x] += tables::weights[threadIdx.x] * line.scale + line.offset;
    }";

#[derive(Clone, Copy, Item)]
#[repr(C)]
struct Line {
    scale: i32,
    offset: f32,
}

fn module(device: &Device) -> Result<Module> {
    let program = Program::new("variables.cu", SOURCE).kernel("add");
    ["line", "tables::weights", "sums", "unused"]
        .into_iter()
        .fold(program, Program::variable)
        .compile(device)
}

#[test]
fn copies_and_launches_keep_their_order_across_streams() {
    each_device(|device| {
        let (module, other, stream) = (module(device)?, module(device)?, device.create_stream()?);
        let (add, sums) = (module.kernel("add")?, module.variable::<i32>("sums")?);
        let mut weights = module.variable("tables::weights")?;
        module.variable("line")?.copy_from_host(&[Line { scale: 10, offset: 1.0 }])?;
        unsafe { add.launch(1, 4).on(&stream).run()? };
        weights.copy_from_host(&[100, 200])?;
        unsafe { add.launch(1, 4).run()? };
        weights.copy_from_slice(device.upload(&[0, 0, 0, -8])?.as_slice())?;
        let (graph, ()) = device.capture(|| unsafe { add.launch(1, 4).on(&stream).run() })?;
        graph.launch()?;
        drop((module, add, graph));
        assert_eq!(sums.to_vec()?, [1013, 2023, 63, 3]);
        assert_eq!(other.variable::<i32>("sums")?.to_vec()?, [0; 4]);
        assert_eq!(other.variable::<i16>("unused")?.to_vec()?, [9]);
        Ok(())
    });
}

#[test]
fn a_wrong_name_type_or_length_is_refused() {
    each_device(|device| {
        let (module, invalid) = (module(device)?, ErrorKind::InvalidArgument);
        assert_fails(module.variable::<i32>("fixed"), invalid, "`Program::variable`");
        assert_fails(module.variable::<i32>("unused"), invalid, "has 2 bytes");
        assert_fails(module.variable("sums")?.copy_from_host(&[0; 5]), invalid, "holds 4 items");
        for (name, words) in [("fixed", "not const"), ("absent", "absent")] {
            let compiled = Program::new("variables.cu", SOURCE).variable(name).compile(device);
            assert_fails(compiled, ErrorKind::Compile, words);
        }
        Ok(())
    });
}
