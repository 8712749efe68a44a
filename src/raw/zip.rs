//! Several readers or writers side by side, as one of tuples.

use std::mem::offset_of;

use super::{At, Counts, Extent, Host, Reader, Writer, mirror};
use crate::{
    Item, Result,
    codegen::Source,
    runtime::{Call, Fault, FaultKind, invalid},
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

/// An instance of a C++ `template` with the parameters of `Zip`, given each column's offset and type.
pub(crate) fn declare_columns<Columns: 'static>(
    source: &mut Source,
    template: &str,
    tuple: String,
    columns: &[(usize, String)],
) -> String {
    let numbered = || columns.iter().enumerate();
    let members = source.define::<Columns>("Columns", |_, name| {
        let mut placed: Vec<_> = numbered().collect();
        placed.sort_by_key(|(_, (offset, _))| offset);
        let fields: String = placed.iter().map(|(k, (_, name))| format!(" {name} f{k};")).collect();
        format!("struct {name} {{{fields} }};")
    });
    let each: String = numbered().map(|(k, (_, name))| format!(", Column<{k}, {name}>")).collect();
    format!("{template}<{tuple}, {members}{each}>")
}

macro_rules! zip {
    ($($C:ident $i:tt),+) => {
        mirror!([$($C: Extent,)+ T: Item] RawZip<($($C,)+), T> { [] columns, unequal } = "iter/zip.h",
            |source| {
                let columns = [$((offset_of!(Self, columns.$i), $C::declare(source))),+];
                let tuple = T::declare(source);
                declare_columns::<($($C,)+)>(source, "Zip", tuple, &columns)
            },
            writes: $($C::WRITES)||+,
            open: |this, host| check_open(host, &[$(host.open(&mut this.columns.$i)),+], this.unequal));

        impl<$($C: Extent,)+ T: Item> Extent for RawZip<($($C,)+), T> {
            #[inline(always)]
            fn length(&self, count: Counts<'_>) -> usize {
                usize::MAX $(.min(self.columns.$i.length(count)))+
            }

            #[inline(always)]
            fn prefetch(&self, index: usize) {
                $(self.columns.$i.prefetch(index);)+
            }

            #[inline(always)]
            fn seek(&mut self, at: At) -> usize {
                usize::MAX $(.min(self.columns.$i.seek(at)))+
            }
        }

        impl<$($C: Reader),+> Reader for RawZip<($($C,)+), ($(<$C as Reader>::Item,)+)> {
            type Item = ($(<$C as Reader>::Item,)+);

            #[inline(always)]
            fn get(&self, at: At) -> Option<Self::Item> {
                Some(($(self.columns.$i.item(at),)+))
            }
        }

        impl<$($C: Writer),+> Writer for RawZip<($($C,)+), ($(<$C as Writer>::Item,)+)> {
            type Item = ($(<$C as Writer>::Item,)+);

            #[inline(always)]
            fn put(&self, at: At, item: Self::Item) {
                $(self.columns.$i.put(at, item.$i);)+
            }
        }
    };
}
crate::item::for_each_tuple!(zip);

/// The device's part of [`check_lengths`].
fn check_open(host: Host, lengths: &[usize], unequal: Fault) {
    if unequal.can_be_raised() && lengths.iter().any(|&len| len != lengths[0]) {
        host.raise(unequal, FaultKind::LengthsDiffer);
    }
}
