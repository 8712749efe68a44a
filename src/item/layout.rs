//! C++ structs with the layout that rustc chose for a tuple, a struct or an enum.
//!
//! Rust reorders fields, and then places them as C would. So the mirror lists its fields by offset,
//! and asserts each offset, its size and its alignment.

use std::{alloc::Layout, fmt::Write};

use super::Value;
use crate::codegen::Source;

/// One field of a tuple, a struct or a variant.
#[derive(Clone, Copy)]
pub struct Field {
    /// Its name in C++.
    name: &'static str,
    offset: usize,
    /// `None` if it holds nothing.
    cpp_type: Option<fn(&mut Source) -> String>,
}

impl Field {
    /// A field of type `T`.
    pub fn of<T: Value>(name: &'static str, offset: usize) -> Self {
        Self { name, offset, cpp_type: (size_of::<T>() > 0).then_some(T::cpp_type) }
    }
}

/// Defines the mirror of `T`, whose fields are given in the order of their declaration.
pub fn define_struct<T: Value>(source: &mut Source, fields: &[Field]) -> String {
    let layout = T::SAME_LAYOUT.then(Layout::new::<T>);
    source.define::<T>("Item", |source, name| {
        definition(source, name, fields, layout, T::IS_REVERSED)
    })
}

fn definition(
    source: &mut Source,
    name: &str,
    fields: &[Field],
    layout: Option<Layout>,
    is_reversed: bool,
) -> String {
    source.include("item.h");
    let alignas = layout.map_or(String::new(), |layout| format!("alignas({}) ", layout.align()));
    let sides = if is_reversed { ["other.", ""] } else { ["", "other."] };
    let (members, pairs) = (members(source, fields), all_pairs(name, &visits(fields, sides)));
    let assertion = layout.map(|layout| assertion(name, layout, &offsets(name, fields)));
    format!("struct {alignas}{name} {{\n{members}{pairs}}};{}", assertion.unwrap_or_default())
}

/// An empty field takes no room in Rust, so in C++ it shares that of the first.
fn members(source: &mut Source, fields: &[Field]) -> String {
    let mut placed = fields.to_vec();
    placed.sort_by_key(|field| field.offset);
    let declare =
        |it: &Field| it.cpp_type.map(|cpp_type| format!("{} {};", cpp_type(source), it.name));
    let mut members: Vec<String> = placed.iter().filter_map(declare).collect();
    let empty: String = fields
        .iter()
        .filter(|it| it.cpp_type.is_none())
        .map(|it| format!(" Unit {};", it.name))
        .collect();
    if !empty.is_empty() {
        let first = if members.is_empty() { String::new() } else { members.remove(0) };
        members.insert(0, format!("union {{ {first}{empty} }};"));
    }
    members.iter().map(|member| format!("  {member}\n")).collect()
}

fn visits(fields: &[Field], [left, right]: [&str; 2]) -> String {
    let visit = |Field { name, .. }: &Field| format!("visit({left}{name}, {right}{name}) && ");
    fields.iter().filter(|field| field.cpp_type.is_some()).map(visit).collect::<String>() + "true"
}

fn all_pairs(name: &str, visits: &str) -> String {
    format!(
        "  template <class Visit>\n  \
         AW_DEVICE bool all_pairs(const {name}& other, Visit&& visit) const {{ return {visits}; }}\n"
    )
}

fn offsets(name: &str, fields: &[Field]) -> String {
    let offset = |it: &Field| format!(" && AW_OFFSET_OF({name}, {}) == {}", it.name, it.offset);
    fields.iter().filter(|field| field.cpp_type.is_some()).map(offset).collect()
}

fn assertion(name: &str, layout: Layout, offsets: &str) -> String {
    format!(
        "\nstatic_assert(sizeof({name}) == {} && alignof({name}) == {}{offsets}, \
         \"an item has one layout in Rust and another in C++\");",
        layout.size(),
        layout.align()
    )
}

/// Defines the mirror of an enum, from each variant's tag and fields: a union of one struct `Vn` for
/// each, with the members that `rust/variants.h` asks for.
pub fn define_enum<T: Value, Tag: Value>(
    source: &mut Source,
    variants: &[(String, &[Field])],
) -> String {
    let tag = Field::of::<Tag>("tag", 0);
    source.define::<T>("Item", |source, name| {
        enum_definition(source, name, tag, variants, Layout::new::<T>())
    })
}

fn enum_definition(
    source: &mut Source,
    name: &str,
    tag: Field,
    variants: &[(String, &[Field])],
    layout: Layout,
) -> String {
    source.include("rust/variants.h");
    let (mut structs, mut union, mut visited, mut placed) =
        <(String, String, String, String)>::default();
    for (i, (own, fields)) in variants.iter().enumerate() {
        let members = members(source, &[&[tag], *fields].concat());
        let _ = writeln!(
            structs,
            "struct V{i} {{\n{members}  AW_DEVICE static auto own_tag() {{ return {own}; }}\n  \
             AW_DEVICE static V{i}& in({name}& item) {{ return item.v{i}; }}\n}};"
        );
        let _ = write!(union, " V{i} v{i};");
        let visits = visits(fields, [&format!("v{i}."), &format!("other.v{i}.")]);
        let _ = write!(visited, " && (known_tag() != {own} || ({visits}))");
        placed += &offsets(&format!("{name}::V{i}"), fields);
    }
    let (align, word) = (layout.align(), layout.align().min(8));
    let others: String = variants[1..].iter().map(|(own, _)| format!("tag == {own} || ")).collect();
    format!(
        "struct alignas({align}) {name} {{\n{structs}\
         union {{ u{} words[{}]; {}{union} }};\n\
         AW_DEVICE auto known_tag() const {{ return {others}false ? tag : {}; }}\n{}}};{}",
        8 * word,
        layout.size() / word,
        members(source, &[tag]).trim(),
        variants[0].0,
        all_pairs(name, &format!("visit(known_tag(), other.known_tag()){visited}")),
        assertion(name, layout, &placed)
    )
}

/// Where field `index` of a variant lies, if its fields follow a `Tag` as in a C struct.
pub const fn offset_after<Tag>(fields: &[Layout], index: usize) -> usize {
    let end = match index {
        0 => size_of::<Tag>(),
        _ => offset_after::<Tag>(fields, index - 1) + fields[index - 1].size(),
    };
    end.next_multiple_of(fields[index].align())
}

/// The value of a field, unless it holds nothing.
pub fn spell_field<T: Value>(field: &T, source: &mut Source) -> Option<String> {
    (size_of::<T>() > 0).then(|| field.cpp_value(source))
}

/// A value of the mirror called `name`, from each field's offset and value.
pub fn spell_struct(name: &str, fields: &mut [(usize, Option<String>)]) -> String {
    fields.sort_by_key(|(offset, _)| *offset);
    let values: Vec<&str> = fields.iter().filter_map(|(_, value)| value.as_deref()).collect();
    format!("{name}{{{}}}", values.join(", "))
}

/// A value of the enum called `name`, from the tag and the fields of its variant `index`.
pub fn spell_variant(name: &str, index: usize, values: &[Option<String>]) -> String {
    let values: Vec<&str> = values.iter().filter_map(Option::as_deref).collect();
    format!("rust::Variant<{name}::V{index}>::make<{name}>({{{}}})", values.join(", "))
}

/// [`Value::variant`] of an enum, given a value of each variant.
pub fn name_variant<T: Value>(
    source: &mut Source,
    samples: &[T],
    is_it: &dyn Fn(&T) -> bool,
) -> String {
    let index = samples.iter().position(is_it).expect("a path names one of the variants");
    format!("rust::Variant<{}::V{index}>", T::cpp_type(source))
}
