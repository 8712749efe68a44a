//! The first item that is present: see `kernels/device/find.h`.

use std::mem::offset_of;

use crate::{
    Result,
    buffer::Pending,
    codegen::Source,
    iterator::DeviceIterator,
    raw::{Algorithm, Cell, Host, Length, RawWindow, Reader},
    runtime::{Arena, Launcher, Report, args},
};

/// `Found` in the kernel.
#[derive(Clone, Copy, Default, anywarp_macros::Item)]
#[repr(C)]
struct Outcome {
    index: usize,
    found: u32,
    missing: u32,
    /// A `Report`, at a multiple of 16 bytes.
    muted: [u64; 4],
}

/// The outcome of a search, to be seen in one of several ways.
pub(crate) struct Found(Pending<Option<usize>>);

impl Found {
    /// Looks for the first item of `items`, at its index before any filter.
    pub fn first_of(items: &impl DeviceIterator) -> Self {
        Self(Pending::of::<Outcome>(items.stream(), |mut call, result| {
            let input = items.bind(&mut call)?;
            // A fault leaves what a closure writes incomplete, wherever it lies.
            let (mut muted, can_fault) = (input, call.can_fault() && !call.updates_memory());
            if can_fault {
                call.muted_faults = Some(result.address + offset_of!(Outcome, muted));
                muted = items.bind(&mut call)?;
            }
            call.run(FindJob { input, muted, can_fault, result })
        }))
    }

    pub fn index(self) -> Pending<Option<usize>> {
        self.0
    }

    pub fn index_or_len(self) -> Pending<usize> {
        self.0.field(offset_of!(Outcome, index))
    }

    pub fn found(self) -> Pending<bool> {
        self.0.field(offset_of!(Outcome, found))
    }

    pub fn missing(self) -> Pending<bool> {
        self.0.field(offset_of!(Outcome, missing))
    }
}

#[derive(Clone, Copy)]
struct FindJob<R> {
    input: R,
    /// The same, with its faults reported in the cell.
    muted: R,
    can_fault: bool,
    result: Cell<Outcome>,
}

impl<R: Reader> Algorithm for FindJob<R> {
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

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, mut muted, result, .. } = self;
        let search = |inner: R, len| {
            let start = RawWindow { inner, skip: 0, take: Length::exact(len) };
            match const { R::WRITES } {
                true => host.sum_present(start, |index, _| index, |first, _| first),
                false => host.position(start),
            }
        };
        host.store(result, Outcome::default());
        let len = host.open(&mut input).min(host.open(&mut muted));
        let first = search(muted, len);
        if Report::has_fault(host.load(result).muted) {
            search(input, first.map_or(len, |first| first + 1));
        }
        let (found, missing) = (first.is_some().into(), first.is_none().into());
        host.store(result, Outcome { index: first.unwrap_or(len), found, missing, muted: [0; 4] });
    }
}
