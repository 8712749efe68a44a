//! A body in two languages: a Rust closure, and C++ text with holes for what rustc inferred.
//!
//! Both closures of a [`Twin`] are empty, so its type alone stands for its code. That is what keys
//! the kernel store, and why no captured value can reach a recipe.
#![allow(unsafe_code)] // The C++ text is trusted, and an empty closure is made from its type.

use std::{marker::PhantomData, panic::Location};

use super::rust::Items;
use crate::{
    item::{Number, Value},
    runtime::FaultKind,
    source::Source,
};

/// A value, or why there is none.
pub type Checked<T> = Result<T, FaultKind>;

/// The host's body.
pub trait Body<Views, Args, Output>:
    Fn(Views, Args) -> Checked<Output> + Copy + Send + Sync + 'static
{
}
impl<Views, Args, Output, F> Body<Views, Args, Output> for F where
    F: Fn(Views, Args) -> Checked<Output> + Copy + Send + Sync + 'static
{
}

/// Tells a [`Listener`] about the C++ body.
pub trait Describe: Fn(&mut Listener<'_>) + Copy + Send + Sync + 'static {}
impl<D: Fn(&mut Listener<'_>) + Copy + Send + Sync + 'static> Describe for D {}

/// What is known of a body. With no `source`, listening builds no string.
#[derive(Default)]
pub struct Listener<'a> {
    source: Option<&'a mut Source>,
    text: String,
    pub(super) can_fault: bool,
    pub(super) site: Option<&'static Location<'static>>,
}

impl Listener<'_> {
    /// Takes the C++ `text`, in which `@n@` stands for `holes[n]`.
    #[track_caller]
    pub fn hear(&mut self, text: &str, holes: &[&dyn Hole], can_fault: bool) {
        self.can_fault = can_fault;
        self.site = Some(Location::caller());
        let Some(source) = &mut self.source else { return };
        source.include("rust/closure.h");
        source.mention(Location::caller());
        for (i, piece) in text.split('@').enumerate() {
            match piece.parse::<usize>() {
                Ok(hole) if i % 2 == 1 => self.text.push_str(&holes[hole].fill(source)),
                _ => self.text.push_str(piece),
            }
        }
    }
}

/// A constant, a type or a function that the C++ text names.
pub trait Hole {
    /// Its text.
    fn fill(&self, source: &mut Source) -> String;
}

impl<T: Value> Hole for T {
    fn fill(&self, source: &mut Source) -> String {
        self.cpp_value(source)
    }
}

/// Lets rustc infer a type in the host's body, and carries it to the C++ text.
pub struct Witness<T>(PhantomData<fn(T) -> T>);

impl<T> Clone for Witness<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Copy for Witness<T> {}

impl<T> Witness<T> {
    /// A witness of any type.
    pub const NEW: Self = Self(PhantomData);

    /// Ties the witness to the type of `value`.
    #[inline]
    pub fn is(self, value: T) -> T {
        value
    }

    /// Ties the witness to the type that `reference` refers to.
    #[inline]
    pub fn is_behind(self, reference: &T) -> &T {
        reference
    }
}

impl<T: Number> Witness<T> {
    /// Whether dividing can fault, given the divisor if it is constant.
    #[inline]
    pub fn division_can_fault(self, divisor: Option<T>) -> bool {
        let is_risky = |d: T| d.is_zero() || (T::IS_SIGNED && d == T::negated(T::one()));
        T::IS_INTEGER && divisor.is_none_or(is_risky)
    }
}

impl<T: Items> Witness<T> {
    /// Whether a constant index can be out of range.
    #[inline]
    pub fn index_can_fault(self, index: usize) -> bool {
        index >= T::LEAST_LENGTH
    }
}

/// The name of a witness's type.
pub struct TypeName(fn(&mut Source) -> String);

impl TypeName {
    /// Names `T`.
    #[inline]
    pub fn of<T: Value>(_: Witness<T>) -> Self {
        Self(T::cpp_type)
    }
}

impl Hole for TypeName {
    fn fill(&self, source: &mut Source) -> String {
        self.0(source)
    }
}

/// The two bodies of a closure or of a function.
pub struct Twin<Args, Output, F, D> {
    pub(super) host: F,
    describe: D,
    signature: PhantomData<fn(Args) -> Output>,
}

impl<Args, Output, F: Copy, D: Copy> Clone for Twin<Args, Output, F, D> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<Args, Output, F: Copy, D: Copy> Copy for Twin<Args, Output, F, D> {}

impl<Args, Output, F, D: Describe> Twin<Args, Output, F, D> {
    /// Pairs two bodies.
    ///
    /// # Safety
    /// The macros wrote both from one text.
    #[inline]
    pub unsafe fn new<Views>(host: F, describe: D) -> Self
    where
        F: Fn(Views, Args) -> Checked<Output>,
    {
        const { assert!(size_of::<(F, D)>() == 0, "a variable of the host's is not captured") };
        Self { host, describe, signature: PhantomData }
    }

    /// Calls a function on the host.
    #[inline]
    pub fn call(self, args: Args) -> Checked<Output>
    where
        F: Body<(), Args, Output>,
    {
        (self.host)((), args)
    }

    /// Whether any call can fault.
    pub fn can_fault(&self) -> bool {
        listen(&self.describe, None).can_fault
    }

    pub(super) fn listen(&self) -> Listener<'static> {
        listen(&self.describe, None)
    }

    /// Defines the C++ body, and returns its name.
    pub(super) fn define(source: &mut Source) -> String
    where
        Output: Value,
    {
        // SAFETY: `new` saw that `D` is empty, and it is `Copy`: this is one more copy.
        let describe: D = unsafe { std::mem::zeroed() };
        source.define::<D>("Body", definer(&describe, Output::cpp_type))
    }
}

impl<Args, Output: Value, F, D: Describe> Hole for Twin<Args, Output, F, D> {
    fn fill(&self, source: &mut Source) -> String {
        Self::define(source)
    }
}

// These two are not generic, because a program can have hundreds of closures.

fn listen<'a>(
    describe: &dyn Fn(&mut Listener<'_>),
    source: Option<&'a mut Source>,
) -> Listener<'a> {
    let mut listener = Listener { source, ..Listener::default() };
    describe(&mut listener);
    listener
}

fn definer(
    describe: &dyn Fn(&mut Listener<'_>),
    output: fn(&mut Source) -> String,
) -> impl FnOnce(&mut Source, &str) -> String {
    move |source, name| {
        let output = output(source);
        let text = listen(describe, Some(source)).text;
        format!(
            "struct {name} {{\nusing Output = {output};\ntemplate <class Captures>\n\
             AW_DEVICE static rust::Checked<Output> run{text}\n}};"
        )
    }
}
