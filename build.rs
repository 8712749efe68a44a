//! Embeds the kernel headers, and tells dependents' build scripts where they are. With the feature
//! `embed-cuda` or `embed-hip` it also compiles the stock kernels; without, it runs no program.

#[cfg(any(feature = "embed-cuda", feature = "embed-hip"))]
#[path = "build/embed/mod.rs"]
mod embed;
#[path = "build/headers.rs"]
mod headers;
#[allow(dead_code)] // Reading bundles is the library's half.
#[path = "src/store/portable/mod.rs"]
mod portable;

use std::{env, error::Error, fs, path::PathBuf};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() {
    if let Err(error) = run() {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

fn run() -> Result<()> {
    #[cfg(any(feature = "embed-cuda", feature = "embed-hip"))]
    let job_server = embed::job_server();
    let root = folder_from_cargo("CARGO_MANIFEST_DIR")?;
    let out = folder_from_cargo("OUT_DIR")?;

    for (key, folder) in
        [("include", "kernels"), ("cuda_include", "kernels-cu"), ("hip_include", "kernels-hip")]
    {
        println!("cargo::metadata={key}={}", root.join(folder).display());
    }

    let headers = headers::read_all(&root)?;
    fs::write(out.join("headers.rs"), headers::table(&headers))?;
    #[cfg(any(feature = "embed-cuda", feature = "embed-hip"))]
    embed::write_bundle(&root, &out, &headers, job_server)?;
    Ok(())
}

fn folder_from_cargo(variable: &str) -> Result<PathBuf> {
    Ok(env::var_os(variable).ok_or_else(|| format!("cargo did not set {variable}"))?.into())
}
