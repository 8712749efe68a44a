//! Writes any item as `#[derive(Debug)]` would, so that a buffer is `Debug` whatever it holds.

use std::fmt;

use super::Item;

/// An item as something that is `Debug`.
pub struct Shown<'a, T>(pub &'a T);

impl<T: Item> fmt::Debug for Shown<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::show_item(self.0, f)
    }
}

/// Writes a struct, a variant or a tuple. Fields that have no names are given as numbers.
pub fn show_record(
    f: &mut fmt::Formatter<'_>,
    name: &str,
    fields: &[(&str, &dyn fmt::Debug)],
) -> fmt::Result {
    if fields.iter().any(|(field, _)| field.starts_with(|it: char| it.is_ascii_digit())) {
        let mut tuple = f.debug_tuple(name);
        fields.iter().for_each(|(_, value)| _ = tuple.field(value));
        return tuple.finish();
    }
    let mut record = f.debug_struct(name);
    fields.iter().for_each(|(field, value)| _ = record.field(field, value));
    record.finish()
}
