//! The kernel store: from a recipe to loaded code.

mod recipe;

pub(crate) use recipe::Recipe;
