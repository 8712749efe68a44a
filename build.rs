//! Embeds the kernel headers, and tells dependents' build scripts where they are. With the feature
//! `embed-cuda` or `embed-hip` it also compiles the stock kernels; without, it runs no program.

#[cfg(any(feature = "embed-cuda", feature = "embed-hip"))]
#[path = "build/embed/mod.rs"]
mod embed;

use std::{env, error::Error, fs, path::PathBuf};

use anywarp_compile::{digest, headers, includes};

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

    for folder in headers::FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
    }
    let headers = headers::read_all(&root)?;
    fs::write(out.join("headers.rs"), table(&headers))?;
    #[cfg(any(feature = "embed-cuda", feature = "embed-hip"))]
    embed::write_bundle(&root, &out, &headers, job_server)?;
    Ok(())
}

fn folder_from_cargo(variable: &str) -> Result<PathBuf> {
    Ok(env::var_os(variable).ok_or_else(|| format!("cargo did not set {variable}"))?.into())
}

/// The Rust text of the slice of `Embedded`, sorted by path, that `src/store/library.rs` includes.
fn table(headers: &headers::Headers) -> String {
    let row = |(path, text): (&String, &String)| {
        let digest = digest(text.as_bytes());
        let includes: Vec<_> = includes(text).collect();
        format!(
            "Embedded {{ path: {path:?}, text: {text:?}, digest: {digest}, \
             includes: &{includes:?} }},\n"
        )
    };
    format!("&[\n{}]", headers.iter().map(row).collect::<String>())
}
