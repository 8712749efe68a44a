//! C++ structs with the layout that rustc chose for a tuple or a struct.
//!
//! Rust reorders fields, and then places them as C would. So the mirror lists its fields by offset,
//! and asserts each offset, its size and its alignment.

use std::fmt::Write;

use super::Value;
use crate::codegen::Source;

/// One field of a tuple or a struct.
pub struct Field {
    /// Its name in C++.
    pub name: &'static str,
    /// Its `offset_of!`.
    pub offset: usize,
    /// Its [`Value::cpp_type`].
    pub cpp_type: fn(&mut Source) -> String,
}

/// Defines the mirror of `T`, whose fields are given in the order of their declaration.
pub fn define_struct<T: Value>(source: &mut Source, fields: &[Field]) -> String {
    let layout = T::SAME_LAYOUT.then_some((size_of::<T>(), align_of::<T>()));
    source.define::<T>("Item", |source, name| definition(source, name, fields, layout))
}

fn definition(
    source: &mut Source,
    name: &str,
    fields: &[Field],
    layout: Option<(usize, usize)>,
) -> String {
    source.include("item.h");
    let alignas = layout.map_or(String::new(), |(_, align)| format!("alignas({align}) "));
    let mut text = format!("struct {alignas}{name} {{\n");
    let mut placed: Vec<&Field> = fields.iter().collect();
    placed.sort_by_key(|field| field.offset);
    for field in placed {
        let _ = writeln!(text, "  {} {};", (field.cpp_type)(source), field.name);
    }
    let visits: Vec<String> =
        fields.iter().map(|Field { name, .. }| format!("visit({name}, other.{name})")).collect();
    let _ = write!(
        text,
        "  template <class Visit>\n  \
         AW_DEVICE bool all_pairs(const {name}& other, Visit&& visit) const {{ return {}; }}\n}};",
        visits.join(" && ")
    );
    if let Some((size, align)) = layout {
        let _ = write!(text, "\nstatic_assert(sizeof({name}) == {size}");
        let _ = write!(text, " && alignof({name}) == {align}");
        for Field { name: field, offset, .. } in fields {
            let _ = write!(text, " && AW_OFFSET_OF({name}, {field}) == {offset}");
        }
        text.push_str(", \"an item has one layout in Rust and another in C++\");");
    }
    text
}

/// A value of the mirror called `name`, from each field's offset and value.
pub fn spell_struct(name: &str, fields: &mut [(usize, String)]) -> String {
    fields.sort_by_key(|(offset, _)| *offset);
    let values: Vec<&str> = fields.iter().map(|(_, value)| value.as_str()).collect();
    format!("{name}{{{}}}", values.join(", "))
}
