//! Operators on tuples and arrays, which combine each part by itself: see `kernels/fieldwise.h`.

use std::{marker::PhantomData, mem::offset_of};

use super::Op;
use crate::{
    Item, Result,
    item::for_each_tuple,
    raw::{Grouping, Host, Open, RawOp, declare_columns, mirror},
    runtime::Call,
};

/// A tuple of operators that is bound to a call. Its operands are the tuples `T`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fieldwise<Ops, T>(Ops, PhantomData<T>);

macro_rules! tuple {
    ($($T:ident $F:ident $i:tt),+) => {
        mirror!([$($F: Open,)+ Tuple: Item] Fieldwise<($($F,)+), Tuple> { [] 0 as ops } = "fieldwise.h",
            |source| {
                let ops = [$((offset_of!(Self, 0.$i), $F::declare(source))),+];
                let tuple = Tuple::declare(source);
                declare_columns::<($($F,)+)>(source, "Fieldwise", tuple, &ops)
            },
            writes: $($F::WRITES)||+,
            open: |this, host| { $(this.0.$i.open(host);)+ });

        /// Each operator combines its own field: `(Sum, Min)` adds first halves and keeps the lesser second.
        #[diagnostic::do_not_recommend]
        impl<$($T: Item, $F: Op<($T, $T), Output = $T>),+> Op<(($($T,)+), ($($T,)+))> for ($($F,)+) {
            type Output = ($($T,)+);
            type Raw = Fieldwise<($($F::Raw,)+), Self::Output>;
            const BY_ATOMICS: bool = $($F::BY_ATOMICS)&&+;

            fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
                Ok(Fieldwise(($(self.$i.bind(call)?,)+), PhantomData))
            }
        }

        impl<$($T: Item, $F: RawOp<($T, $T), Output = $T>),+> RawOp<(($($T,)+), ($($T,)+))>
            for Fieldwise<($($F,)+), ($($T,)+)>
        {
            type Output = ($($T,)+);
            const GROUPING: Grouping = Grouping::Free$(.and($F::GROUPING))+;

            #[inline(always)]
            fn call(&self, host: Host, (a, b): (Self::Output, Self::Output)) -> Self::Output {
                ($(self.0.$i.call(host, (a.$i, b.$i)),)+)
            }
        }
    };
}

/// Gives each field's operator a type parameter too.
macro_rules! with_operators {
    ([$($done:tt)*] [$($_unused:ident)*]) => { tuple!($($done)*); };
    ([$($($done:tt)+)?] [$F:ident $($Next:ident)*] $T:ident $i:tt $($rest:tt)*) => {
        with_operators!([$($($done)+,)? $T $F $i] [$($Next)*] $($rest)*);
    };
}
macro_rules! tuple_of {
    ($($T:ident $i:tt),+) => { with_operators!([] [F0 F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11] $($T $i)+); };
}
for_each_tuple!(tuple_of);

/// `F` on each element of two arrays. It serves bound operators too.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Elementwise<F, const N: usize>(pub(super) F);

mirror!([F: Open, const N: usize] Elementwise<F, N> { [0 as op] } = "fieldwise.h",
    |source| format!("Elementwise<{}, {N}>", F::declare(source)), writes: F::WRITES);

impl<T: Item, F: Op<(T, T), Output = T>, const N: usize> Op<([T; N], [T; N])>
    for Elementwise<F, N>
{
    type Output = [T; N];
    type Raw = Elementwise<F::Raw, N>;
    const BY_ATOMICS: bool = F::BY_ATOMICS && N > 0;

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        self.0.bind(call).map(Elementwise)
    }
}

impl<T: Item, F: RawOp<(T, T), Output = T>, const N: usize> RawOp<([T; N], [T; N])>
    for Elementwise<F, N>
{
    type Output = [T; N];
    const GROUPING: Grouping = Grouping::Free.and(F::GROUPING);

    #[inline(always)]
    fn call(&self, host: Host, (mut a, b): ([T; N], [T; N])) -> [T; N] {
        for (a, b) in a.iter_mut().zip(b) {
            *a = self.0.call(host, (*a, b));
        }
        a
    }
}
