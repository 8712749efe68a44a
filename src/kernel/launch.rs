//! The shape and arguments of a launch, and their checks.
#![allow(unsafe_code)] // Runs a user's kernel.

use std::fmt;

use anywarp_core::{Arg, Properties};
use smallvec::SmallVec;

use super::{Argument, Kernel, argument::Bound};
use crate::{
    Result, Stream,
    runtime::{Call, invalid},
};

/// The size of a grid or a block: a number, or an array of two or three, `x` first.
#[doc(alias = "dim3")]
pub trait Extent: sealed::Axes {}

mod sealed {
    pub trait Axes {
        /// Wide enough that a negative or huge size is refused and not wrapped.
        fn axes(self) -> [i128; 3];
    }
}

macro_rules! extents {
    (@one $extent:ty, |$given:pat_param| $axes:expr) => {
        impl Extent for $extent {}
        impl sealed::Axes for $extent {
            fn axes(self) -> [i128; 3] {
                let $given = self;
                $axes.map(|size| size as i128)
            }
        }
    };
    ($($number:ty),*) => {$(
        extents!(@one $number, |x| [x, 1, 1]);
        extents!(@one [$number; 2], |[x, y]| [x, y, 1]);
        extents!(@one [$number; 3], |all| all);
    )*};
}
extents!(i32, u32, u64, usize);

/// A launch being put together: see [`Kernel::launch`].
#[must_use = "nothing is launched until `run`"]
pub struct Launch<'a> {
    kernel: &'a Kernel,
    grid: [i128; 3],
    block: [i128; 3],
    shared_bytes: usize,
    stream: Option<&'a Stream>,
    arguments: Vec<Box<dyn Argument + 'a>>,
}

impl<'a> Launch<'a> {
    pub(super) fn new(kernel: &'a Kernel, grid: [i128; 3], block: [i128; 3]) -> Self {
        Self { kernel, grid, block, shared_bytes: 0, stream: None, arguments: Vec::new() }
    }

    /// Gives each block this much dynamic shared memory, up to [`Kernel::max_shared_bytes`].
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Runs it on `stream`, and not on the stream of its first buffer.
    pub fn on(self, stream: &'a Stream) -> Self {
        Self { stream: Some(stream), ..self }
    }

    /// Adds the kernel's next argument.
    pub fn arg(mut self, argument: impl Argument + 'a) -> Self {
        self.arguments.push(Box::new(argument));
        self
    }

    /// Queues the launch, after the earlier work on its buffers. A grid of no blocks does nothing.
    ///
    /// # Errors
    /// A launch beyond a limit of the device or the kernel is refused, and so are arguments of the
    /// wrong number or size where the backend can tell. What a simulator finds as the kernel runs
    /// comes back from the next wait on its stream.
    ///
    /// # Safety
    /// Each argument has the type of its parameter. The kernel stays inside the memory that it is
    /// given, writes only what is passed as mutable, and has no data race.
    #[anywarp_macros::call]
    pub unsafe fn run(self) -> Result<()> {
        let Self { kernel, arguments, .. } = &self;
        let context = kernel.device().context();
        let refuse = |problem| invalid(format!("cannot launch `{}`: {problem}", kernel.name));
        let shape = self.shape(context.backend().properties()).map_err(refuse)?;

        let stream =
            self.stream.or_else(|| arguments.iter().find_map(|argument| argument.stream()));
        let mut call = Call::new(stream.unwrap_or(kernel.device().default_stream()));
        if call.check_device(context).is_err() {
            let device = kernel.device();
            return Err(refuse(format!(
                "it was compiled for {device}, and its stream or first buffer is another device's"
            )));
        }
        kernel.bind(&mut call)?;
        let bound = arguments.iter().map(|argument| argument.bind_argument(&mut call));
        let bound: SmallVec<[Bound<'_>; 8]> = bound.collect::<Result<_>>()?;
        let args: SmallVec<[Arg<'_>; 8]> = bound.iter().map(Bound::as_arg).collect();
        check_arguments(kernel.parameter_sizes.as_deref(), &args).map_err(refuse)?;
        if shape.grid.contains(&0) {
            return Ok(());
        }
        #[cfg(feature = "tracing")]
        let _span = call.span(&kernel.name);
        call.enqueue(&mut |gpu| {
            // SAFETY: the call keeps the code and the buffers, and the caller vouches for the kernel.
            gpu.queue(|backend, raw| unsafe { backend.launch(raw, kernel.raw, &shape, &args) })
        })
    }

    /// The shape in the backend's terms, or the limit that it breaks.
    fn shape(&self, device: &Properties) -> Result<anywarp_core::Launch, String> {
        let within = |what: &str, sizes: [i128; 3], least: u32, most: [u32; 3]| match (0..3)
            .find(|&i| !(least.into()..=most[i].into()).contains(&sizes[i]))
        {
            None => Ok(sizes.map(|size| size as u32)),
            Some(i) => Err(format!(
                "its {what} is {} along {}, and the device's limit is {least} to {}",
                sizes[i], AXES[i], most[i]
            )),
        };
        let block = within("block", self.block, 1, device.max_block)?;
        let grid = within("grid", self.grid, 0, device.max_grid)?;

        let threads: i128 = self.block.iter().product();
        let most = self.kernel.max_block_threads();
        if threads > most as i128 {
            return Err(format!("its block has {threads} threads, and the limit is {most}"));
        }
        let along = |i: usize| u64::from(grid[i]) * u64::from(block[i]);
        if let Some(i) = (0..3).find(|&i| along(i) > device.max_axis_threads) {
            let (threads, axis, most) = (along(i), AXES[i], device.max_axis_threads);
            return Err(format!("it has {threads} threads along {axis}, and the limit is {most}"));
        }
        let (bytes, most) = (self.shared_bytes, self.kernel.max_shared_bytes());
        if bytes > most {
            return Err(format!(
                "it asks for {bytes} bytes of dynamic shared memory, and the limit is {most}"
            ));
        }
        Ok(anywarp_core::Launch { grid, block, shared_bytes: bytes as u32 })
    }
}

const AXES: [char; 3] = ['x', 'y', 'z'];

fn check_arguments(sizes: Option<&[usize]>, args: &[Arg<'_>]) -> Result<(), String> {
    let Some(sizes) = sizes else { return Ok(()) };
    if sizes.len() != args.len() {
        return Err(format!("it takes {} arguments, and was given {}", sizes.len(), args.len()));
    }
    match (0..args.len()).find(|&i| sizes[i] != args[i].size()) {
        None => Ok(()),
        Some(i) => Err(format!(
            "its parameter {} has {} bytes, and the argument has {}; pass a value of the \
             parameter's own type",
            i + 1,
            sizes[i],
            args[i].size()
        )),
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, grid, block, .. } = self;
        let mut launch = f.debug_struct("Launch");
        launch.field("kernel", kernel).field("grid", grid).field("block", block);
        launch.finish_non_exhaustive()
    }
}
