//! The operators and methods of glam's plain vectors. Each rounds as glam's own does.

use anywarp_macros::extension;
use glam::{DVec3, IVec2, IVec3, UVec2, UVec3, Vec2, Vec3};

use crate::{item::for_each_vector, op::meaning::Record};

macro_rules! operators {
    ($V:ident, $T:ident, $fields:tt, $($Trait:ident $method:ident $Assign:ident $assign:ident $symbol:tt),+) => {
        $(operators!(@one $V, $T, $fields, $Trait $method $Assign $assign $symbol);)+
    };
    (@one $V:ident, $T:ident, [$($field:ident)+], $Trait:ident $method:ident $Assign:ident $assign:ident $symbol:tt) => {
        #[device_only]
        impl $Trait for $V {
            type Output = $V;

            fn $method(self, other: $V) -> $V {
                $V { $($field: self.$field $symbol other.$field),+ }
            }
        }

        #[device_only]
        impl $Trait<$T> for $V {
            type Output = $V;

            fn $method(self, other: $T) -> $V {
                self $symbol $V::splat(other)
            }
        }

        #[device_only]
        impl $Trait<$V> for $T {
            type Output = $V;

            fn $method(self, other: $V) -> $V {
                $V::splat(self) $symbol other
            }
        }

        #[device_only]
        impl $Assign for $V {
            fn $assign(&mut self, other: $V) {
                *self = *self $symbol other;
            }
        }

        #[device_only]
        impl $Assign<$T> for $V {
            fn $assign(&mut self, other: $T) {
                *self = *self $symbol other;
            }
        }
    };
}

macro_rules! vector {
    ($V:ident, $T:ident, $kind:ident, $len:literal, $first:ident $($rest:ident)+) => {
        vector!(@all $V, $T, $kind, $len, $first [$($rest)+] [$first $($rest)+]);
    };
    (@all $V:ident, $T:ident, $kind:ident, $len:literal, $first:ident [$($rest:ident)+] [$($field:ident)+]) => {
        #[allow(non_snake_case)]
        pub mod $V {
            use super::{Record, device_only, extension};
            use glam::$V;

            impl Record for $V {
                type Fields = Self;
            }

            operators!($V, $T, [$($field)+],
                Add add AddAssign add_assign +, Sub sub SubAssign sub_assign -,
                Mul mul MulAssign mul_assign *, Div div DivAssign div_assign /);

            #[device_only]
            impl Sum for $V {
                fn sum<I: Iterator<Item = $V>>(items: I) -> $V {
                    items.fold($V::ZERO, |sum, item| sum + item)
                }
            }

            #[extension]
            impl Methods for $V {
                fn new($($field: $T),+) -> $V {
                    $V { $($field),+ }
                }

                fn splat(value: $T) -> $V {
                    $V { $($field: value),+ }
                }

                fn from_array([$($field),+]: [$T; $len]) -> $V {
                    $V { $($field),+ }
                }

                fn to_array(&self) -> [$T; $len] {
                    [$(self.$field),+]
                }

                fn dot(self, other: $V) -> $T {
                    (self * other).element_sum()
                }

                fn length_squared(self) -> $T {
                    self.dot(self)
                }

                fn element_sum(self) -> $T {
                    self.$first $(+ self.$rest)+
                }

                fn min(self, other: $V) -> $V {
                    $V { $($field: if self.$field < other.$field { self.$field } else { other.$field }),+ }
                }

                fn max(self, other: $V) -> $V {
                    $V { $($field: if self.$field > other.$field { self.$field } else { other.$field }),+ }
                }

                fn clamp(self, low: $V, high: $V) -> $V {
                    self.max(low).min(high)
                }

                fn min_element(self) -> $T {
                    let [others @ .., last] = self.to_array();
                    others.into_iter().rev().fold(last, |b, a| if a < b { a } else { b })
                }

                fn max_element(self) -> $T {
                    let [others @ .., last] = self.to_array();
                    others.into_iter().rev().fold(last, |b, a| if a > b { a } else { b })
                }
            }

            vector!(@$kind $V, $T, $($field)+);
        }
    };
    (@unsigned $V:ident, $T:ident, $($field:ident)+) => {};
    (@signed $V:ident, $T:ident, $($field:ident)+) => {
        #[device_only]
        impl Neg for $V {
            type Output = $V;

            fn neg(self) -> $V {
                $V { $($field: -self.$field),+ }
            }
        }

        #[extension]
        impl Signed for $V {
            fn abs(self) -> $V {
                $V { $($field: self.$field.abs()),+ }
            }

            fn distance_squared(self, other: $V) -> $T {
                (self - other).length_squared()
            }
        }
    };
    (@float $V:ident, $T:ident, $($field:ident)+) => {
        vector!(@signed $V, $T, $($field)+);

        #[extension]
        impl Real for $V {
            fn length(self) -> $T {
                self.length_squared().sqrt()
            }

            fn length_recip(self) -> $T {
                self.length().recip()
            }

            fn distance(self, other: $V) -> $T {
                (self - other).length()
            }

            fn normalize(self) -> $V {
                self * self.length_recip()
            }

            fn try_normalize(self) -> Option<$V> {
                let factor = self.length_recip();
                (factor.is_finite() && factor > 0.0).then_some(self * factor)
            }

            fn normalize_or_zero(self) -> $V {
                self.try_normalize().unwrap_or($V::ZERO)
            }

            fn lerp(self, other: $V, share: $T) -> $V {
                self * (1.0 - share) + other * share
            }

            fn mul_add(self, factor: $V, term: $V) -> $V {
                $V { $($field: self.$field.mul_add(factor.$field, term.$field)),+ }
            }

            fn recip(self) -> $V {
                1.0 / self
            }

            fn floor(self) -> $V {
                $V { $($field: self.$field.floor()),+ }
            }

            fn ceil(self) -> $V {
                $V { $($field: self.$field.ceil()),+ }
            }

            fn is_finite(self) -> bool {
                $(self.$field.is_finite())&&+
            }
        }
    };
}

/// Methods that only some vectors have, by the trait that declares them.
macro_rules! others {
    (cross: $($Cross:ident $V:ident),+; casts: $($Cast:ident $From:ident $fields:tt: $a:ident $A:ident $TA:ident, $b:ident $B:ident $TB:ident;)+) => {
        $(
            #[extension]
            impl $Cross for $V {
                fn cross(self, other: $V) -> $V {
                    let (a, b) = (self, other);
                    $V::new(a.y * b.z - b.y * a.z, a.z * b.x - b.z * a.x, a.x * b.y - b.x * a.y)
                }
            }
        )+
        $(others!(@cast $Cast $From $fields: $a $A $TA, $b $B $TB);)+
    };
    (@cast $Cast:ident $From:ident [$($field:ident)+]: $a:ident $A:ident $TA:ident, $b:ident $B:ident $TB:ident) => {
        #[extension]
        impl $Cast for $From {
            fn $a(&self) -> $A {
                $A { $($field: self.$field as $TA),+ }
            }

            fn $b(&self) -> $B {
                $B { $($field: self.$field as $TB),+ }
            }
        }
    };
}
others! {
    cross: CrossF32 Vec3, CrossF64 DVec3, CrossI32 IVec3;
    casts:
    CastVec2 Vec2 [x y]: as_ivec2 IVec2 i32, as_uvec2 UVec2 u32;
    CastIVec2 IVec2 [x y]: as_vec2 Vec2 f32, as_uvec2 UVec2 u32;
    CastUVec2 UVec2 [x y]: as_vec2 Vec2 f32, as_ivec2 IVec2 i32;
    CastVec3 Vec3 [x y z]: as_ivec3 IVec3 i32, as_uvec3 UVec3 u32;
    CastIVec3 IVec3 [x y z]: as_vec3 Vec3 f32, as_uvec3 UVec3 u32;
    CastUVec3 UVec3 [x y z]: as_vec3 Vec3 f32, as_ivec3 IVec3 i32;
}

/// A module for each vector, with its name and its traits.
mod of {
    use anywarp_macros::{device_only, extension};

    use super::{Record, for_each_vector};

    for_each_vector!(vector);
}

pub mod methods {
    macro_rules! export {
        ($V:ident, $T:ident, unsigned, $($rest:tt)+) => {
            pub use super::of::$V::Methods as _;
        };
        ($V:ident, $T:ident, signed, $($rest:tt)+) => {
            pub use super::of::$V::{Methods as _, Signed as _};
        };
        ($V:ident, $T:ident, float, $($rest:tt)+) => {
            pub use super::of::$V::{Methods as _, Real as _, Signed as _};
        };
    }
    super::for_each_vector!(export);

    pub use super::{
        CastIVec2 as _, CastIVec3 as _, CastUVec2 as _, CastUVec3 as _, CastVec2 as _,
        CastVec3 as _, CrossF32 as _, CrossF64 as _, CrossI32 as _,
    };
}
