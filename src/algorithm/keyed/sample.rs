//! A sample of a grouping's keys: see `kernels/device/groups/sample.h`.

use std::marker::PhantomData;

use anywarp_core::Address;
use anywarp_cpu::algorithm as cpu;

use super::combining::Combining;
use crate::{
    BackendKind, Item, Result,
    buffer::Pending,
    codegen::Source,
    item::key::hash,
    iterator::{DeviceIterator, consume::collect::likely_room},
    raw::{Algorithm, Cell, Host, Reader},
    runtime::{Arena, Kernel, Launcher, args},
};

/// `Tally` in the kernel, which says what it counts.
#[derive(Clone, Copy, Default, Item)]
#[repr(C)]
pub(super) struct Tally {
    rows: u32,
    in_runs: u32,
    repeats: u32,
    repeated_keys: u32,
    rises: u32,
    falls: u32,
}

/// `Sample` in the kernel.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Sample {
    tally: Address,
    fingerprints: Address,
    size: u32,
}

impl Sample {
    /// Enough to tell four million groups from sixteen.
    fn size(len: usize) -> usize {
        (len / 8).min(1 << 15)
    }

    /// The bytes of a tally and its fingerprints.
    pub fn bytes(len: usize) -> usize {
        size_of::<Tally>() + 2 * Self::size(len) * size_of::<u32>()
    }

    /// Adds the kernel.
    pub fn recipe<R: Reader, C: Combining<R::Item>>(source: &mut Source) {
        source.include("device/groups/condense.h");
        let (input, rows) = (R::declare(source), C::declare(source));
        source.kernel(format!("groups::DrawSample<{input}, {rows}>"));
    }

    /// Draws it into `zeroed` memory.
    pub fn draw(
        gpu: &mut Launcher<'_>,
        kernel: Kernel,
        input: impl Reader,
        zeroed: Address,
    ) -> Result<Self> {
        let size = Self::size(input.bound());
        let sample =
            Self { tally: zeroed, fingerprints: zeroed + size_of::<Tally>(), size: size as u32 };
        gpu.launch(kernel, kernel.tiles(size), args![input, sample]).map(|()| sample)
    }
}

/// What a sample says of all the rows.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// Somewhat more than pass the filters.
    pub rows: usize,
    /// The groups, if the sample has seen those of nearly all the rows.
    pub groups: Option<usize>,
}

/// Waits for a sample of `rows`, which are at most `len`.
pub(super) fn estimate<I: DeviceIterator, C: Combining<I::Item>>(
    rows: &I,
    len: usize,
) -> Result<Estimate> {
    // The host samples on one thread.
    let is_on_host = rows.stream().device().backend() == BackendKind::Cpu;
    let size = if is_on_host { len.isqrt() } else { Sample::size(len) };
    let tally = Pending::<Tally>::of(rows.stream(), |mut call, tally| {
        let input = rows.bind(&mut call)?;
        call.run(SampleJob { input, tally, combining: PhantomData::<C> })
    });
    let Tally { rows, in_runs, repeats, repeated_keys, .. } = tally.wait()?;
    let keys = rows - in_runs - repeats;
    // The share of keys that came just once is that of the rows whose keys never came.
    let has_seen_all = 64 * (keys - repeated_keys) <= rows - in_runs;
    Ok(Estimate {
        rows: likely_room(rows as usize, len.div_ceil(size.max(1)), len),
        groups: has_seen_all.then_some(keys as usize),
    })
}

#[derive(Clone, Copy)]
struct SampleJob<R, C> {
    input: R,
    tally: Cell<Tally>,
    combining: PhantomData<C>,
}

impl<R: Reader, C: Combining<R::Item>> Algorithm for SampleJob<R, C> {
    fn recipe(source: &mut Source) {
        Sample::recipe::<R, C>(source);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let bytes = Sample::bytes(self.input.bound());
        let zeroed = gpu.scratch(|arena| arena.take(bytes))?;
        gpu.clear(zeroed, bytes)?;
        Sample::draw(gpu, gpu.kernel(0), self.input, zeroed)?;
        gpu.copy(self.tally.address, zeroed, size_of::<Tally>())
    }

    fn run_on_host(mut self, host: Host, _: Arena) {
        let size = self.input.bound().isqrt();
        let len = host.open(&mut self.input);
        let hash = |index| host.get(&self.input, index).map(|row| hash(C::key(&row), 0));
        let hashes = cpu::sample_hashes(len, size, &hash);
        let mut tally = Tally { rows: hashes.len() as u32, ..Tally::default() };
        for same in hashes.chunk_by(u64::eq) {
            tally.repeats += same.len() as u32 - 1;
            tally.repeated_keys += u32::from(same.len() > 1);
        }
        host.store(self.tally, tally);
    }
}
