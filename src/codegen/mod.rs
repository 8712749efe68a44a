//! The C++ text that describes a call's types and operators.

mod recipe;
pub mod template;

use std::{
    any::TypeId,
    collections::{HashMap, HashSet},
    fmt::Write,
    panic::Location,
};

use recipe::Recipe;
use template::Function;

/// A call's recipes in the making. Their text goes inside `namespace anywarp`.
#[derive(Default)]
pub struct Source {
    /// What has been declared so far.
    recipe: Recipe,
    finished: Vec<Recipe>,
    defined: HashMap<TypeId, String>,
    mirrors: HashSet<String>,
    tables: HashMap<String, usize>,
    /// Each body that has been met. One that is still being defined has `None`.
    pub(crate) bodies: HashMap<TypeId, Option<Function>>,
    /// Whether a body prints.
    pub(crate) prints: bool,
    /// Why a body can run on no device.
    pub(crate) refusal: Option<String>,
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
    pub fn define<Key: ?Sized>(
        &mut self,
        stem: &str,
        text: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        if let Some(name) = self.defined.get(&typeid::of::<Key>()) {
            return name.clone();
        }
        let name = format!("{stem}_{}", self.defined.len());
        self.defined.insert(typeid::of::<Key>(), name.clone());
        let text = text(self, &name);
        let _ = writeln!(self.recipe.definitions, "{text}");
        name
    }

    /// Defines a table that lasts as long as the kernel, and returns the address of its bytes.
    pub(crate) fn table(&mut self, bytes: &[u8], align: usize) -> String {
        let words = bytes
            .chunks(4)
            .map(|word| word.iter().rfold(0, |high, &low| high << 8 | u32::from(low)));
        let words: Vec<String> = words.chain([0]).map(|word| format!("{word}u")).collect();
        let (align, count) = (align.max(16), self.tables.len());
        let text = format!(
            "{{\n  alignas({align}) static const u32 words[] = {{{}}};\n  return words;\n}}",
            words.join(", ")
        );
        let number = *self.tables.entry(text.clone()).or_insert(count);
        if number == count {
            let _ =
                writeln!(self.recipe.definitions, "AW_DEVICE const void* table_{number}() {text}");
        }
        format!("table_{number}()")
    }

    /// Has the recipe assert that the C++ type `name` has the size of `T`, and these offsets.
    pub(crate) fn assert_mirror<T>(&mut self, name: &str, fields: &[(&str, usize)]) {
        self.assert_layout(name, size_of::<T>(), fields);
    }

    fn assert_layout(&mut self, name: &str, size: usize, fields: &[(&str, usize)]) {
        let alias = format!("Mirror_{}", self.mirrors.len());
        if self.mirrors.insert(name.to_owned()) {
            let offset =
                |(field, at): &(_, _)| format!(" && AW_OFFSET_OF({alias}, {field}) == {at}");
            let offsets: String = fields.iter().map(offset).collect();
            let check = format!("static_assert(sizeof({alias}) == {size}{offsets})");
            let _ = writeln!(self.recipe.definitions, "using {alias} = {name}; {check};");
        }
    }

    /// Notes where a closure was written, for messages. It is no part of the compiled text.
    pub fn mention(&mut self, closure: &Location<'_>) {
        self.recipe.closures.push(format!("{}:{}", closure.file(), closure.line()));
    }

    /// Adds a kernel: a struct as `kernels/device/kernel.h` describes. Kernels are numbered from
    /// zero in the order of these calls. Its recipe has only what was declared before it, so an early
    /// kernel serves calls that differ in later types.
    pub(crate) fn kernel(&mut self, kernel: String) {
        self.finished.push(Recipe { kernel, ..self.recipe.clone() });
    }

    /// The recipe of each kernel that `describe` adds.
    pub(crate) fn recipes_of(describe: impl FnOnce(&mut Self)) -> Vec<Recipe> {
        let mut source = Self::default();
        describe(&mut source);
        source.finished
    }
}
