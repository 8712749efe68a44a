//! Small functions that every crate of the workspace needs.

use std::{
    ffi::OsString,
    sync::{Mutex, MutexGuard, PoisonError},
};

/// Locks `mutex`, even a poisoned one. Use it only for data that a panic cannot leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// An environment variable as trimmed text, unless it is unset or blank.
pub fn variable_text(name: &str) -> Option<String> {
    Some(variable(name)?.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}
