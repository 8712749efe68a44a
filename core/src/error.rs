//! The one error type.

use std::sync::Arc;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its message names the cause and, where there is one, the cure.
#[derive(Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Arc<str>,
}

/// The class of an [`Error`], for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A backend, device, driver or compiler is missing or too old.
    Unavailable,
    /// The arguments of a call are wrong. Nothing was changed.
    InvalidArgument,
    /// The request is valid, but beyond a stated limit of the device or the library.
    Unsupported,
    /// Memory ran out, or a pool's limit was reached.
    OutOfMemory,
    /// A kernel did not compile, or strict mode forbade compiling it.
    Compile,
    /// A file is unreadable, damaged, or made for something else.
    File,
    /// The device met something that only it could see, such as an index out of range.
    /// The result of that call is void; the device stays usable.
    Fault,
    /// The driver reported a failure, or the simulator caught a faulty kernel.
    Device,
}

impl Error {
    /// An error of `kind` that displays as `message`.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into().into() }
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

/// The error of a call that was refused for its arguments.
pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

/// The error for a driver, device or compiler that cannot be used.
pub(crate) fn unavailable(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

/// Shows the message unescaped, since this is what `?` in `main` and `unwrap` print.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}
