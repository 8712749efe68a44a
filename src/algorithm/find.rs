//! The first item that is present: see `kernels/device/find.h`.

use std::mem::offset_of;

use anywarp_core::Address;
use anywarp_cpu::algorithm as host;

use crate::{
    DeviceIterator, Pending, Result,
    raw::Reader,
    runtime::{Job, Launcher, args},
    source::Source,
};

/// `Found` in the kernel.
#[repr(C)]
struct Cell {
    index: usize,
    found: u32,
    missing: u32,
    faulted: u32,
}

/// The outcome of a search, to be seen in one of several ways.
pub(crate) struct Found(Pending<Option<usize>>);

impl Found {
    /// Looks for the first item of `items`, at its index before any filter.
    pub fn first_of(items: &impl DeviceIterator) -> Self {
        Self(Pending::of::<Cell>(items.stream(), |mut call, result| {
            let input = items.bind(&mut call)?;
            // A fault leaves what a closure writes incomplete, wherever it lies.
            let (mut muted, can_fault) = (input, call.can_fault() && !call.updates_memory());
            if can_fault {
                call.muted_faults = Some(result + offset_of!(Cell, faulted));
                muted = items.bind(&mut call)?;
            }
            call.run(FindJob { input, muted, can_fault, result })
        }))
    }

    pub fn index(self) -> Pending<Option<usize>> {
        self.0
    }

    pub fn index_or_len(self) -> Pending<usize> {
        self.0.field(offset_of!(Cell, index))
    }

    pub fn found(self) -> Pending<bool> {
        self.0.field(offset_of!(Cell, found))
    }

    pub fn missing(self) -> Pending<bool> {
        self.0.field(offset_of!(Cell, missing))
    }
}

#[derive(Clone, Copy)]
struct FindJob<R> {
    input: R,
    /// The same, with its faults reported in the cell.
    muted: R,
    can_fault: bool,
    result: Address,
}

impl<R: Reader> Job for FindJob<R> {
    fn recipe(source: &mut Source) {
        source.include("device/find.h");
        let input = R::declare(source);
        source.kernel(format!("StartFinding<{input}>"));
        source.kernel(format!("Find<{input}, {}>", !R::WRITES));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let find = gpu.kernel(1);
        let blocks = find.tiles(self.input.bound()).min(gpu.resident_blocks(find));
        gpu.launch(gpu.kernel(0), 1, args![self.input, self.result])?;
        gpu.launch(find, blocks, args![self.muted, self.result, false])?;
        gpu.launch(
            find,
            if self.can_fault { blocks } else { 0 },
            args![self.input, self.result, true],
        )
    }

    unsafe fn run_on_host(self, _: Address) {
        let Self { mut input, mut muted, result, .. } = self;
        let cell = result as *mut Cell;
        // SAFETY: the call is running, indices are below the length, and the cell is its own.
        unsafe {
            let search = |input: R, len| {
                if const { R::WRITES } {
                    host::reduce_sparse(len, move |i| input.get(i).map(|_| i), |first, _| first)
                } else {
                    host::position(len, move |i| input.get(i).is_some())
                }
            };
            (*cell).faulted = 0;
            let len = input.open().min(muted.open());
            let first = search(muted, len);
            if (*cell).faulted != 0 {
                search(input, first.map_or(len, |first| first + 1));
            }
            let (found, missing) = (first.is_some().into(), first.is_none().into());
            cell.write(Cell { index: first.unwrap_or(len), found, missing, faulted: 0 });
        }
    }
}
