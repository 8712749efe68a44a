//! The difference between `cpu` and the simulator.

#[derive(Clone, Copy)]
pub(crate) enum Mode {
    /// Results: zeroed memory, and kernels on every core.
    Fast,
    /// Finding faults: poisoned memory, and kernels checked under a random schedule.
    #[allow(dead_code)] // Unused where the simulator is not compiled in.
    Checked { seed: u64 },
}

impl Mode {
    pub fn is_checked(self) -> bool {
        matches!(self, Self::Checked { .. })
    }
}
