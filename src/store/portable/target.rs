//! What a target's name says about it.

use anywarp_core::{BackendKind, Error, ErrorKind, Result};

/// The backend that runs code compiled for `target`.
pub fn backend_of(target: &str) -> Result<BackendKind> {
    let numbered = |prefix| {
        target.strip_prefix(prefix).is_some_and(|rest| {
            rest.len() >= 2
                && rest.starts_with(|c: char| c.is_ascii_digit())
                && rest.chars().all(|c| c.is_ascii_alphanumeric())
        })
    };
    match target {
        "sim32" => Ok(BackendKind::Sim32),
        "sim64" => Ok(BackendKind::Sim64),
        _ if numbered("sm_") => Ok(BackendKind::Cuda),
        _ if numbered("gfx") => Ok(BackendKind::Hip),
        _ => Err(Error::new(
            ErrorKind::InvalidArgument,
            format!(
                "`{target}` is not a target: write sm_90 or the like for NVIDIA, gfx942 or the \
                 like for AMD, sim32 or sim64 (`anywarp devices` shows each device's)"
            ),
        )),
    }
}

/// The paths, from the package's root, where the header included as `name` may be.
pub fn header_paths(backend: BackendKind, name: &str) -> [String; 2] {
    let is_tuning = name.starts_with("tuning/");
    let folder = match backend {
        BackendKind::Cuda => "kernels-cu",
        BackendKind::Hip => "kernels-hip",
        BackendKind::Sim64 if is_tuning => "kernels-hip",
        _ if is_tuning => "kernels-cu",
        _ => "kernels-sim",
    };
    [format!("{folder}/{name}"), format!("kernels/{name}")]
}
