//! The C++ text that describes a call's types and operators.
#![allow(unsafe_code)] // `Param` promises a layout.

use std::{any::TypeId, collections::HashMap, fmt::Write, panic::Location};

use crate::store::Recipe;

/// A plain value that a kernel can take as an argument.
///
/// # Safety
/// The C++ type that `declare` names has the size, alignment and field offsets of `Self`. So
/// `Self` is not empty: an empty C++ struct is one byte.
pub unsafe trait Param: Copy + Send + Sync + 'static {
    /// Whether it holds a closure that writes memory, and so must meet each item exactly once.
    const WRITES: bool = false;

    /// Adds what this type needs to `source`, and returns its C++ name.
    fn declare(source: &mut Source) -> String;
}

/// A recipe in the making. Its text goes inside `namespace anywarp`.
#[derive(Default)]
pub struct Source {
    recipe: Recipe,
    defined: HashMap<TypeId, String>,
}

impl Source {
    /// Includes one of the library's headers.
    pub fn include(&mut self, header: &str) {
        if !self.recipe.includes.iter().any(|included| included == header) {
            self.recipe.includes.push(header.to_owned());
        }
    }

    /// Defines something once for each `Key`, and returns its name: `stem` and a number.
    /// `text` gets that name and returns the definition, which follows whatever `text` declares.
    pub fn define<Key: ?Sized + 'static>(
        &mut self,
        stem: &str,
        text: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        if let Some(name) = self.defined.get(&TypeId::of::<Key>()) {
            return name.clone();
        }
        let name = format!("{stem}_{}", self.defined.len());
        self.defined.insert(TypeId::of::<Key>(), name.clone());
        let text = text(self, &name);
        let _ = writeln!(self.recipe.definitions, "{text}");
        name
    }

    /// Notes where a closure was written, for messages. It is no part of the compiled text.
    pub fn mention(&mut self, closure: &Location<'_>) {
        self.recipe.closures.push(format!("{}:{}", closure.file(), closure.line()));
    }

    /// Adds a kernel: a struct as `kernels/device/kernel.h` describes. Kernels are numbered from
    /// zero in the order of these calls.
    pub(crate) fn kernel(&mut self, kernel: String) {
        self.recipe.kernels.push(kernel);
    }

    /// The recipe that `describe` writes.
    pub(crate) fn recipe_of(describe: impl FnOnce(&mut Self)) -> Recipe {
        let mut source = Self::default();
        describe(&mut source);
        source.recipe
    }
}

/// The C++ name of an instance of a template: `template!(source, "Zip", A, B)`.
macro_rules! template {
    ($source:expr, $name:literal) => {
        $name.to_owned()
    };
    ($source:expr, $name:literal $(, $param:ty)+) => {
        format!("{}<{}>", $name, [$(<$param as $crate::source::Param>::declare($source)),+].join(", "))
    };
}
pub(crate) use template;
