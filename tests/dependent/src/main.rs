//! Prints the folders of the library, of the CUDA target and of the HIP target, for `.ci/headers`.

fn main() {
    println!("{}\n{}\n{}", env!("INCLUDE"), env!("CUDA_INCLUDE"), env!("HIP_INCLUDE"));
}
