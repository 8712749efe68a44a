//! Fills the holes of a body's C++ with what rustc inferred.
#![allow(unsafe_code)] // An empty closure is made from its type.

use std::panic::Location;

use super::body::{Callee, Checked, Witness, conjure};
use crate::{
    Item, Value,
    codegen::{
        Source,
        template::{Function, Hole, Risk, UNNAMED, define_body},
    },
    runtime::{Cause, FaultKind, Format},
};

/// A body that is being described. Each method but `fill` fills the next hole.
pub struct Description<'s> {
    source: &'s mut Source,
    holes: Vec<Hole>,
    template: (&'static str, usize),
    panics: bool,
    site: Option<&'static Location<'static>>,
}

impl Description<'_> {
    /// Defines the body that `Key` stands for, once.
    pub(super) fn define<Key>(
        source: &mut Source,
        describe: &dyn Fn(&mut Description<'_>),
    ) -> Function {
        let key = typeid::of::<Key>();
        match source.bodies.get(&key) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                let name = std::any::type_name::<Key>()
                    .split("::{{")
                    .next()
                    .unwrap_or_default()
                    .replace("_on_device", "");
                source.refusal = Some(format!(
                    "`{}` calls itself, which a device function cannot; write a loop",
                    name.replace("::on_device", "")
                ));
                return Builtin::new(source, "recursion", false, false).finish();
            }
            None => source.bodies.insert(key, None),
        };
        let mut function = None;
        source.define::<Key>("Body", |source, name| {
            let (text, known) = Description::text(source, name, describe);
            function = Some(known);
            text
        });
        source.bodies.insert(key, function.clone());
        function.expect("it was not defined before")
    }

    fn text(
        source: &mut Source,
        name: &str,
        describe: &dyn Fn(&mut Description<'_>),
    ) -> (String, Function) {
        source.include("rust/closure.h");
        let mut description =
            Description { source, holes: Vec::new(), template: ("", 0), panics: false, site: None };
        describe(&mut description);
        let Description { source, holes, template: (template, arity), panics, site } = description;
        let (text, function) = define_body(name, template, arity, &holes, panics);
        if function.is_deduced && (function.risk)(&[]) {
            source.refusal =
                Some("a device function that returns a closure or an iterator cannot fault".into());
        }
        (text, Function { site, ..function })
    }

    /// Takes the template of a body with `arity` parameters, and has `holes` fill its holes.
    #[cold]
    #[track_caller]
    pub fn fill<T>(
        &mut self,
        template: &'static str,
        arity: usize,
        holes: &dyn Fn(&mut Self),
    ) -> Checked<T> {
        (self.template, self.site) = ((template, arity), Some(Location::caller()));
        holes(self);
        Err(FaultKind::BadArgument.into())
    }

    fn text_hole(&mut self, text: String) {
        self.holes.push(Hole { text, ..Hole::default() });
    }

    /// The type of a parameter.
    pub fn parameter<T: Value>(&mut self, _: Witness<T>) {
        let text = T::cpp_type(self.source);
        self.text_hole(text);
    }

    /// The type of a result.
    pub fn output<T: Value>(&mut self, witness: Witness<T>) {
        if T::IS_NAMED { self.parameter(witness) } else { self.text_hole(UNNAMED.to_owned()) }
    }

    /// The type of a variable that is declared before it has its value.
    pub fn name<T: Value>(&mut self, witness: Witness<T>) {
        const {
            assert!(
                T::IS_NAMED,
                "on a device, an iterator with an adaptor cannot be part of another value, or the value \
                 of a branch: consume it where it is made"
            );
        }
        self.parameter(witness);
    }

    /// A constant's value.
    pub fn constant<T: Value>(&mut self, value: &T) {
        let text = value.cpp_value(self.source);
        self.holes.push(Hole { text, number: value.number(), callee: None });
    }

    /// A constant that is used as a place.
    pub fn table<T: Value>(&mut self, value: &T) {
        let text = value.cpp_place(self.source);
        self.text_hole(text);
    }

    /// A constant in a pattern.
    pub fn like<T: Value, C: Value<Peeled = T::Peeled>>(&mut self, _: Witness<T>, value: C) {
        self.constant(&value);
    }

    /// A lone name in a pattern: a constant's value, or `None` for a new variable.
    pub fn meaning<T: Value>(&mut self, constant: Option<T>) {
        match constant {
            Some(value) => self.constant(&value),
            None => self.text_hole("rust::Variable{}".to_owned()),
        }
    }

    /// How many elements a pattern names.
    pub fn elements<T: Value>(&mut self, _: Witness<T>, count: usize) {
        const {
            assert!(
                T::Peeled::HAS_VALID_ELEMENTS,
                "a pattern cannot take apart a slice of `bool`s or enums: index it"
            )
        };
        self.constant(&count);
    }

    /// A struct, or a variant.
    pub fn variant<T: Value>(&mut self, _: Witness<T>, is_it: impl Fn(&T::Peeled) -> bool) {
        let text = T::Peeled::variant(self.source, &is_it);
        self.text_hole(text);
    }

    /// A function.
    pub fn callee<C: Callee>(&mut self, _: Witness<C>) {
        // SAFETY: only a `Called` gives a witness this type, and it is made from such a value.
        let callee = unsafe { conjure::<C>() }(self.source);
        self.holes.push(Hole { callee: Some(callee), ..Hole::default() });
    }

    /// The code of a fault with this message.
    pub fn panic(&mut self, message: &'static str) {
        self.panics = true;
        self.constant(&Cause::register(message));
    }

    /// The number of a line's format, and the function that makes the line from its values.
    pub fn format<T: Item>(&mut self, _: Witness<T>, (text, format): (&str, fn(T) -> String)) {
        self.source.prints = true;
        self.constant(&Format::register(text, format));
    }
}

/// Whether a lone name in a pattern is a constant. A closure that returns the name captures a
/// variable, and does not capture a constant.
///
/// # Safety
/// `Read` is the type of `move || name`.
#[inline]
pub unsafe fn constant_of<T, Read: FnOnce() -> T>(_: impl FnOnce() -> Option<Read>) -> Option<T> {
    // An empty type has one value, so there the difference does not matter.
    let is_constant = size_of::<Read>() == 0 && size_of::<T>() > 0;
    // SAFETY: the closure captures nothing.
    is_constant.then(|| unsafe { std::mem::zeroed::<Read>() }())
}

/// Describes a function of `kernels/rust/`. Its methods are the attributes of `builtins!`.
pub(crate) struct Builtin<'s>(&'s mut Source, Function);

impl<'s> Builtin<'s> {
    pub fn new(source: &'s mut Source, name: &str, is_checked: bool, borrows_first: bool) -> Self {
        let (opening, risk): (_, Risk) =
            (format!("rust::{name}("), if is_checked { |_| true } else { |_| false });
        Self(
            source,
            Function {
                body: String::new(),
                opening,
                is_deduced: false,
                by_capture: None,
                is_checked,
                report: None,
                reports_itself: false,
                risk,
                peels: true,
                borrows_first,
                costs: [1; 2],
                copies: 0,
                site: None,
            },
        )
    }

    /// It has another name in C++.
    pub fn cpp(mut self, name: &str) -> Self {
        self.1.opening = format!("rust::{name}(");
        self
    }

    /// C++ needs this type as its first template argument.
    pub fn typed(mut self, cpp_type: fn(&mut Source) -> String) -> Self {
        self.1.opening = self.1.opening.replace('(', &format!("<{}>(", cpp_type(self.0)));
        self
    }

    /// If it fails, the function `report_NAME` is given the `Fault` and the same arguments.
    pub fn reports(mut self) -> Self {
        let report =
            self.1.opening.replace("rust::", "rust::report_") + "rust::fault_of(captures), ";
        (self.1.report, self.1.reports_itself) = (Some(report), true);
        self
    }

    /// Its result is this constant.
    pub fn constant<T: Value>(mut self, value: T) -> Self {
        self.1.opening = format!("({}", value.cpp_value(self.0));
        self.cost(0)
    }

    /// It takes its arguments as they are, references or not.
    pub fn unpeeled(mut self) -> Self {
        self.1.peels = false;
        self
    }

    /// About how many instructions it takes, if not one.
    pub fn cost(mut self, cost: usize) -> Self {
        self.1.costs = [cost; 2];
        self
    }

    /// It can fault only if this says so.
    pub fn risk(mut self, risk: Risk) -> Self {
        self.1.risk = risk;
        self
    }

    /// Only the host can fault, and only if it lends an item that need not be valid.
    pub fn lends(mut self, is_valid: bool) -> Self {
        self.1.is_checked = false;
        self.risk(if is_valid { |_| false } else { |_| true })
    }

    /// It divides. Only an integer's division can fault, and by a constant it is a multiplication.
    pub fn divides(mut self, is_integer: bool) -> Self {
        self.1.costs = [if is_integer { 45 } else { 10 }, 4];
        self.risk(if is_integer {
            |it| !matches!(it, [.., Some(by)] if *by != 0.0 && *by != -1.0)
        } else {
            |_| false
        })
    }

    /// All items share a divisor that is captured, so its reciprocal is worth finding.
    pub fn by_capture(mut self, name: Option<&'static str>) -> Self {
        self.1.by_capture = name.map(|name| (name, 20));
        self
    }

    pub fn finish(self) -> Function {
        self.1
    }
}
