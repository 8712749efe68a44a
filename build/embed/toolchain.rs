//! The compilers that run ahead of time: nvcc, and hipcc or clang.
#![allow(unsafe_code)] // Vouches for the images that they make.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use anywarp_core::{BackendKind, Compiled, Compiler, Error, ErrorKind, Unit};

use crate::Result;

const NVCC_OPTIONS: [&str; 4] =
    ["--cubin", "-std=c++17", "--fmad=false", "--expt-relaxed-constexpr"];

/// The kernels use compiler builtins only, and the stock recipes no maths library. Every ROCm from
/// 6.0 loads code object version 5.
const CLANG_OPTIONS: [&str; 11] = [
    "-x",
    "hip",
    "-std=c++17",
    "-O3",
    "-ffp-contract=off",
    "--offload-device-only",
    "--no-gpu-bundle-output",
    "-nogpuinc",
    "-nogpulib",
    "-mcode-object-version=5",
    "-c",
];

/// The environment variables through which the compilers take more options.
const OPTION_VARIABLES: [&str; 3] =
    ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "HIPCC_COMPILE_FLAGS_APPEND"];

pub struct Toolchain {
    /// The program and its fixed options.
    base: Command,
    target_option: &'static str,
    identity: String,
    scratch: PathBuf,
    compiles: AtomicUsize,
}

impl Toolchain {
    pub fn find(backend: BackendKind, out: &Path) -> Result<Self> {
        let (base, target_option) = match backend {
            BackendKind::Cuda => (nvcc()?, "--gpu-architecture"),
            _ => (hip_compiler()?, "--offload-arch"),
        };
        let program = Path::new(base.get_program());
        println!("cargo::rerun-if-changed={}", program.display());
        let version = run(Command::new(program).arg("--version"))?;
        let appended = OPTION_VARIABLES.map(|name| {
            println!("cargo::rerun-if-env-changed={name}");
            env::var_os(name)
        });
        let identity = format!("{base:?} {version} {appended:?} mending v_cmpx");
        let scratch = out.join(backend.name());
        Ok(Self { base, target_option, identity, scratch, compiles: AtomicUsize::new(0) })
    }

    fn compile_in(&self, folder: &Path, unit: &Unit<'_>, target: &str) -> Result<Vec<u8>> {
        // Headers that an interrupted build left must not be seen.
        _ = fs::remove_dir_all(folder);
        let headers = unit.headers.iter().map(|header| (header.name, header.text));
        for (name, text) in headers.chain([(unit.name, unit.source)]) {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text)?;
        }
        run(Command::new(self.base.get_program())
            .current_dir(folder)
            .envs(self.base.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .args(self.base.get_args())
            .arg(format!("{}={target}", self.target_option))
            .args(unit.defines.iter().map(|define| format!("-D{define}")))
            .args(["-I.", unit.name, "-o", "image"]))?;
        let image = fs::read(folder.join("image"))?;
        fs::remove_dir_all(folder)?;
        Ok(image)
    }
}

/// For recipes, which name their kernels themselves: `Unit::instantiate` is empty.
// SAFETY: the image is the vendor's compiler's, and the identity has its version and options.
unsafe impl Compiler for Toolchain {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn compile(&self, unit: &Unit<'_>, target: &str) -> anywarp_core::Result<Compiled> {
        let folder = self.scratch.join(self.compiles.fetch_add(1, Relaxed).to_string());
        let compile = |unit: &Unit<'_>| {
            self.compile_in(&folder, unit, target).map_err(|error| {
                let cure = "ANYWARP_CUDA_TARGETS and ANYWARP_HIP_TARGETS choose the targets";
                Error::new(ErrorKind::Compile, format!("{error}\n{cure}"))
            })
        };
        let mut image = compile(unit)?;
        let probe = |source: &str| compile(&Unit { source, headers: &[], ..*unit });
        anywarp_core::mend_amd_image(&mut image, target, &probe)?;
        Ok(Compiled { image, symbols: Vec::new() })
    }
}

fn nvcc() -> Result<Command> {
    let roots = ["CUDA_PATH", "CUDA_HOME"];
    let program = locate("NVCC", &["nvcc".into()], &roots, "/usr/local/cuda")?.ok_or(
        "the feature `embed-cuda` needs nvcc: install the CUDA toolkit (conda-forge's cuda-nvcc \
         will do), and put nvcc on PATH or name it in NVCC",
    )?;
    // Only device code is kept, so nvcc runs as for the host, whatever the crate is built for.
    let tool = cc::Build::new()
        .cuda(true)
        .compiler(program)
        .target(&env::var("HOST")?)
        .no_default_flags(true)
        .inherit_rustflags(false)
        .warnings(false)
        .try_get_compiler()?;
    // `Tool::to_command` would copy the whole environment into the identity and into messages.
    let mut command = Command::new(tool.path());
    command.envs(tool.get_envs()).args(tool.args()).args(NVCC_OPTIONS);
    Ok(command)
}

fn hip_compiler() -> Result<Command> {
    let numbered = (17..=30).rev().map(|version| format!("clang++-{version}"));
    let (rocm, plain) = (["amdclang++", "hipcc"].map(String::from), ["clang++".into()]);
    let names: Vec<_> = rocm.into_iter().chain(numbered).chain(plain).collect();
    let program = locate("HIPCC", &names, &["ROCM_PATH", "HIP_PATH"], "/opt/rocm")?.ok_or(
        "the feature `embed-hip` needs hipcc or clang: install ROCm, or a recent clang and \
         lld, and put the compiler on PATH or name it in HIPCC",
    )?;
    let mut command = Command::new(program);
    command.args(CLANG_OPTIONS);
    Ok(command)
}

/// The program that `variable` names. Else the first of `names` in the toolkit that one of `roots`
/// names, on `PATH`, or in the toolkit's `usual` place.
fn locate(
    variable: &str,
    names: &[String],
    roots: &[&str],
    usual: &str,
) -> Result<Option<PathBuf>> {
    let read = |name: &str| {
        println!("cargo::rerun-if-env-changed={name}");
        anywarp_core::variable(name).map(PathBuf::from)
    };
    let named_roots = roots.iter().filter_map(|root| Some(read(root)?.join("bin")));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> =
        named_roots.chain(env::split_paths(&path)).chain([Path::new(usual).join("bin")]).collect();
    let search = |name: &Path| {
        let suffixed = name.with_added_extension(env::consts::EXE_EXTENSION);
        let candidates = folders.iter().flat_map(|it| [it.join(name), it.join(&suffixed)]);
        candidates.filter(|path| path.is_file()).find_map(|path| std::path::absolute(path).ok())
    };
    match read(variable) {
        Some(named) => search(&named).map(Some).ok_or_else(|| {
            format!("{variable} names {}, which is not a program", named.display()).into()
        }),
        None => Ok(names.iter().find_map(|name| search(Path::new(name)))),
    }
}

/// What `command` printed, if it succeeded.
fn run(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if !output.status.success() {
        return Err(format!("{command:?} failed ({}):\n{out}{err}", output.status).into());
    }
    Ok(out.into_owned())
}
