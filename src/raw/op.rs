//! Operators, as a job takes them.

use super::{Host, Open};
use crate::item::{Number, Returned};

/// The ways to group an operator's operands that give the contract's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// Only the contract's own, since another could round differently.
    Pairwise,
    /// Any that keeps their order.
    InOrder,
    /// The same, but the operands carry their indices, by which a kernel can restore the order.
    ByIndex,
    /// Any, in any order.
    Free,
}

impl Grouping {
    /// Whether the result shows how the operands were grouped.
    pub const fn shows(self) -> bool {
        matches!(self, Self::Pairwise)
    }

    /// Whether a kernel may take the operands in any order.
    pub const fn is_any_order(self) -> bool {
        matches!(self, Self::ByIndex | Self::Free)
    }

    /// That of two operators side by side.
    pub(crate) const fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pairwise, _) | (_, Self::Pairwise) => Self::Pairwise,
            (Self::Free, Self::Free) => Self::Free,
            _ => Self::InOrder,
        }
    }

    /// That of `+` or `*` on `T`.
    pub(crate) const fn of_arithmetic<T: Number>() -> Self {
        if T::IS_INTEGER { Self::Free } else { Self::Pairwise }
    }
}

/// An operator bound to one call. Its C++ struct has `operator()(args...) const` and `using Output`.
pub trait RawOp<Args>: Open {
    /// What it returns.
    type Output: Returned;

    /// How a reduction or a scan may group its operands.
    const GROUPING: Grouping = Grouping::Pairwise;

    /// An operand that changes no bit of the other, if one is known.
    #[inline(always)]
    fn neutral() -> Option<Self::Output> {
        None
    }

    /// Applies it, once it is open.
    fn call(&self, host: Host, args: Args) -> Self::Output;
}
