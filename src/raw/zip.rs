//! Several readers or writers side by side, as one of tuples.

use std::mem::offset_of;

use super::{Counts, Extent, Reader, Writer};
use crate::{
    Item, Result,
    runtime::{Call, Fault, FaultKind, invalid},
    source::{Param, Source},
};

/// A tuple of readers, or of writers, whose items are the tuples `T`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawZip<Columns, T> {
    pub(crate) columns: Columns,
    /// If it cannot be raised, the shortest column decides.
    pub(crate) unequal: Fault,
    items: std::marker::PhantomData<T>,
}

impl<Columns, T> RawZip<Columns, T> {
    /// As long as its shortest column.
    pub(crate) fn shortest(columns: Columns) -> Self {
        Self { columns, unequal: Fault::NEVER, items: std::marker::PhantomData }
    }

    /// Columns that must be equally long. `extents` has each one's bound, and whether it is exact.
    pub(crate) fn equal(
        call: &mut Call,
        columns: Columns,
        extents: &[(usize, bool)],
    ) -> Result<Self> {
        Ok(Self { unequal: check_lengths(call, extents)?, ..Self::shortest(columns) })
    }
}

impl<A: Reader, B: Reader> RawZip<(A, B), (A::Item, B::Item)> {
    /// Two readers that must be equally long.
    pub(crate) fn pair(call: &mut Call, a: A, b: B) -> Result<Self> {
        Self::equal(call, (a, b), &[(a.bound(), a.is_exact()), (b.bound(), b.is_exact())])
    }
}

/// Refuses lengths that the host can see to differ, and leaves the others to the device.
fn check_lengths(call: &mut Call, extents: &[(usize, bool)]) -> Result<Fault> {
    let mut known = extents.iter().filter(|(_, is_exact)| *is_exact).map(|(len, _)| *len);
    if let Some((first, other)) =
        known.next().and_then(|first| Some((first, known.find(|&len| len != first)?)))
    {
        return Err(invalid(format!(
            "cannot pair up {first} items with {other}; slice or `take` the longer to match"
        )));
    }
    call.fault_if(extents.iter().any(|(_, is_exact)| !is_exact))
}

/// The twin of a zip, given each column's offset and twin.
fn declare<Columns: 'static>(
    source: &mut Source,
    tuple: String,
    columns: &[(usize, String)],
) -> String {
    source.include("iter/zip.h");
    let numbered = || columns.iter().enumerate();
    let members = source.define::<Columns>("Columns", |_, name| {
        let mut placed: Vec<_> = numbered().collect();
        placed.sort_by_key(|(_, (offset, _))| offset);
        let fields: String = placed.iter().map(|(k, (_, twin))| format!(" {twin} f{k};")).collect();
        format!("struct {name} {{{fields} }};")
    });
    let each: String = numbered().map(|(k, (_, twin))| format!(", Column<{k}, {twin}>")).collect();
    format!("Zip<{tuple}, {members}{each}>")
}

macro_rules! zip {
    ($($C:ident $i:tt),+) => {
        // SAFETY: the twin lists the columns by offset, and Rust places them as C does.
        unsafe impl<$($C: Extent,)+ T: Item> Param for RawZip<($($C,)+), T> {
            const WRITES: bool = $($C::WRITES)||+;

            fn declare(source: &mut Source) -> String {
                let columns = [$((offset_of!(Self, columns.$i), $C::declare(source))),+];
                let tuple = T::declare(source);
                declare::<($($C,)+)>(source, tuple, &columns)
            }
        }

        impl<$($C: Extent,)+ T: Item> Extent for RawZip<($($C,)+), T> {
            #[inline]
            fn length(&self, count: Counts<'_>) -> usize {
                usize::MAX $(.min(self.columns.$i.length(count)))+
            }

            unsafe fn open(&mut self) -> usize {
                // SAFETY: the columns and the fault are bound to the same call.
                unsafe { shortest(&[$(self.columns.$i.open()),+], self.unequal) }
            }

            #[inline(always)]
            fn prefetch(&self, index: usize) {
                $(self.columns.$i.prefetch(index);)+
            }
        }

        impl<$($C: Reader),+> Reader for RawZip<($($C,)+), ($(<$C as Reader>::Item,)+)> {
            type Item = ($(<$C as Reader>::Item,)+);

            #[inline(always)]
            unsafe fn get(&self, index: usize) -> Option<Self::Item> {
                // SAFETY: no column is shorter than the zip, and none filters.
                Some(unsafe { ($(self.columns.$i.at(index),)+) })
            }
        }

        impl<$($C: Writer),+> Writer for RawZip<($($C,)+), ($(<$C as Writer>::Item,)+)> {
            type Item = ($(<$C as Writer>::Item,)+);

            #[inline(always)]
            unsafe fn put(&self, index: usize, item: Self::Item) {
                // SAFETY: no column is shorter than the zip.
                unsafe { $(self.columns.$i.put(index, item.$i);)+ }
            }
        }
    };
}
crate::item::for_each_tuple!(zip);

/// # Safety
/// The call that made `unequal` is running on the host.
unsafe fn shortest(lengths: &[usize], unequal: Fault) -> usize {
    let len = lengths.iter().copied().min().unwrap_or(0);
    if unequal.can_be_raised() && lengths.iter().any(|&other| other != len) {
        // SAFETY: by this function's contract.
        unsafe { unequal.raise(FaultKind::LengthsDiffer) };
    }
    len
}
