//! Which targets' code runs on which devices.

/// The targets whose code runs on a device of `target`, best first.
///
/// A cubin runs on the later minor versions of its major version, except on Tegra chips.
pub fn runnable_on(target: &str) -> Vec<String> {
    const TEGRA: [u32; 3] = [72, 87, 101];
    let version = target.strip_prefix("sm_").and_then(|version| version.parse::<u32>().ok());
    match version.filter(|version| !TEGRA.contains(version)) {
        Some(version) => (version - version % 10..=version)
            .rev()
            .filter(|earlier| !TEGRA.contains(earlier))
            .map(|earlier| format!("sm_{earlier}"))
            .collect(),
        None => vec![target.to_owned()],
    }
}
