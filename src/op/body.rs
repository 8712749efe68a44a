//! A body in two languages: a Rust closure, and C++ text with holes for what rustc inferred.
//!
//! Both closures of a [`DualBody`] are empty, so its type alone stands for its code. That is what keys
//! the kernel store, and why no captured value can reach a recipe.
#![allow(unsafe_code)] // The C++ text is trusted, and an empty closure is made from its type.

use std::{marker::PhantomData, panic::Location};

use super::rust::Items;
use crate::{
    codegen::Source,
    item::{Number, Value},
    runtime::FaultKind,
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

/// Fills in a [`CppBody`].
pub trait EmitCpp: Fn(&mut CppBody<'_>) + Copy + Send + Sync + 'static {}
impl<D: Fn(&mut CppBody<'_>) + Copy + Send + Sync + 'static> EmitCpp for D {}

/// What is known of a body. With no `source`, no text is built.
#[derive(Default)]
pub struct CppBody<'a> {
    source: Option<&'a mut Source>,
    text: String,
    pub(super) can_fault: bool,
    pub(super) site: Option<&'static Location<'static>>,
}

impl CppBody<'_> {
    /// Takes the C++ `text`, in which `@n@` stands for `holes[n]`.
    #[track_caller]
    pub fn set(&mut self, text: &str, holes: &[&dyn Hole], can_fault: bool) {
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

/// A lone name in a pattern: a constant's value, or `None` for a new variable.
pub struct PatternName<T>(Option<T>);

impl<T: Value> PatternName<T> {
    /// Tells the two apart by a closure that returns the name, which captures a variable and does
    /// not capture a constant.
    ///
    /// # Safety
    /// `Read` is the type of `move || name`.
    #[inline]
    pub unsafe fn of<Matched, Read: Fn() -> T>(_: impl Fn(Matched) -> Option<Read>) -> Self {
        // An empty type has one value, so there the difference does not matter.
        let is_constant = size_of::<Read>() == 0 && size_of::<T>() > 0;
        // SAFETY: the closure captures nothing.
        Self(is_constant.then(|| unsafe { std::mem::zeroed::<Read>() }()))
    }
}

impl<T: Value> Hole for PatternName<T> {
    fn fill(&self, source: &mut Source) -> String {
        self.0.map_or_else(|| "rust::Variable{}".to_owned(), |value| value.cpp_value(source))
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
pub struct DualBody<Args, Output, F, D> {
    host: F,
    emit_cpp: D,
    signature: PhantomData<fn(Args) -> Output>,
}

impl<Args, Output, F: Copy, D: Copy> Clone for DualBody<Args, Output, F, D> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<Args, Output, F: Copy, D: Copy> Copy for DualBody<Args, Output, F, D> {}

impl<Args, Output, F, D: EmitCpp> DualBody<Args, Output, F, D> {
    /// Pairs two bodies.
    ///
    /// # Safety
    /// The macros wrote both from one text.
    #[inline]
    pub unsafe fn new<Views>(host: F, emit_cpp: D) -> Self
    where
        F: Fn(Views, Args) -> Checked<Output>,
    {
        const { assert!(size_of::<(F, D)>() == 0, "a variable of the host's is not captured") };
        Self { host, emit_cpp, signature: PhantomData }
    }

    /// Calls a function on the host.
    #[inline]
    pub fn call(self, args: Args) -> Checked<Output>
    where
        F: Body<(), Args, Output>,
    {
        (self.host)((), args)
    }

    /// Calls a closure on the host. After a fault, which goes to `report`, the result is zero.
    #[inline]
    pub(super) fn call_or_zero<Views>(
        &self,
        views: Views,
        args: Args,
        report: impl FnOnce(FaultKind),
    ) -> Output
    where
        F: Body<Views, Args, Output>,
        Output: Value,
    {
        match (self.host)(views, args) {
            Ok(output) => output,
            Err(kind) => {
                report(kind);
                Output::blank()
            }
        }
    }

    /// Whether any call can fault.
    pub fn can_fault(&self) -> bool {
        emit(&self.emit_cpp, None).can_fault
    }

    pub(super) fn emit(&self) -> CppBody<'static> {
        emit(&self.emit_cpp, None)
    }

    /// Defines the C++ body, and returns its name.
    pub(super) fn define(source: &mut Source) -> String
    where
        Output: Value,
    {
        // SAFETY: `new` saw that `D` is empty, and it is `Copy`: this is one more copy.
        let emit_cpp: D = unsafe { std::mem::zeroed() };
        source.define::<D>("Body", definer(&emit_cpp, Output::cpp_type))
    }
}

impl<Args, Output: Value, F, D: EmitCpp> Hole for DualBody<Args, Output, F, D> {
    fn fill(&self, source: &mut Source) -> String {
        Self::define(source)
    }
}

// These two are not generic, because a program can have hundreds of closures.

fn emit<'a>(emit_cpp: &dyn Fn(&mut CppBody<'_>), source: Option<&'a mut Source>) -> CppBody<'a> {
    let mut cpp_body = CppBody { source, ..CppBody::default() };
    emit_cpp(&mut cpp_body);
    cpp_body
}

fn definer(
    emit_cpp: &dyn Fn(&mut CppBody<'_>),
    output: fn(&mut Source) -> String,
) -> impl FnOnce(&mut Source, &str) -> String {
    move |source, name| {
        let output = output(source);
        let CppBody { text, can_fault, .. } = emit(emit_cpp, Some(source));
        let cost = source.cost_of_body(name, &text, can_fault);
        format!(
            "struct {name} {{\nusing Output = {output};\nstatic constexpr int cost = {cost};\n\
             template <class Captures>\nAW_DEVICE static rust::Checked<Output> run{text}\n}};"
        )
    }
}
