//! Finds out whether an undefined value matters.
//!
//! Correct kernels read uninitialised memory, and shuffle from outside the mask, and then discard
//! the value. The hooks cannot see that. So at the first such read the process forks a *keeper*,
//! which stays at that moment. When the launch has ended, the keeper forks a *trial*, which runs
//! the rest of it again, under the same schedule, with zero in place of the poison. If the two leave
//! the same memory, the value was not used. A trial has its own copy of all memory and no open file,
//! so nothing has to be undone.
#![allow(unsafe_code)] // Forks.

use std::{
    io::{Read, Write},
    net::Shutdown,
    os::{
        fd::{AsRawFd, FromRawFd},
        unix::net::UnixStream,
    },
    ptr,
    time::Instant,
};

use super::symbols::Code;
use crate::{host::memory, sim::fiber};

/// In place of a [`Code`], these say that a trial changes the values of every line, or of none.
const ALL: u32 = u32::MAX;
const NONE: u32 = u32::MAX - 1;

/// The digest of a trial that met a fault, crashed or did not end.
const FAILED: u64 = 0;

#[derive(Default)]
pub enum Trials {
    #[default]
    Unneeded,
    /// The system would not fork.
    Impossible,
    Ready(Keeper),
    /// This process is a trial.
    Running(Trial),
}

pub struct Keeper {
    socket: UnixStream,
    process: libc::pid_t,
    since: Instant,
}

pub struct Trial {
    socket: UnixStream,
    changed: u32,
}

impl Trials {
    /// Says whether the undefined value that `code` is about to get should be zero.
    pub fn changes(&mut self, code: Code) -> bool {
        if matches!(self, Self::Unneeded) {
            *self = Self::fork().unwrap_or(Self::Impossible);
        }
        matches!(self, Self::Running(trial) if [ALL, code.0].contains(&trial.changed))
    }

    fn fork() -> Option<Self> {
        let (socket, keepers) = UnixStream::pair().ok()?;
        // The child has only this thread, so no other may hold a lock that a launch takes.
        let locks = (memory::lock_buffers(), fiber::lock_stacks());
        // SAFETY: the child runs only the rest of this launch, and then ends without returning.
        let process = unsafe { libc::fork() };
        drop(locks);
        match process {
            ..0 => None,
            0 => {
                // Its descriptors are about to be closed.
                std::mem::forget(socket);
                Some(Self::Running(keep(keepers)))
            }
            _ => Some(Self::Ready(Keeper { socket, process, since: Instant::now() })),
        }
    }

    /// Ends the launch. `digest` stands for the memory that it leaves. Returns the position of the
    /// first of `suspects` whose value changes that.
    pub fn culprit(self, suspects: &[Code], digest: impl FnOnce() -> u64) -> Option<usize> {
        match self {
            Self::Unneeded | Self::Impossible => None,
            Self::Running(mut trial) => {
                exit(trial.socket.write_all(&digest().to_ne_bytes()).is_ok())
            }
            Self::Ready(keeper) => keeper.culprit(suspects, digest()),
        }
    }
}

impl Keeper {
    fn culprit(&self, suspects: &[Code], own: u64) -> Option<usize> {
        let seconds = 10 + 10 * self.since.elapsed().as_secs() as u32;
        let digest = |changed: u32| {
            let (mut socket, mut answer) = (&self.socket, [0; 8]);
            socket.write_all([changed, seconds].map(u32::to_ne_bytes).as_flattened()).ok()?;
            socket.read_exact(&mut answer).ok().map(|()| u64::from_ne_bytes(answer))
        };
        let changed = digest(ALL).filter(|&changed| changed != own)?;
        // Other streams may have written to the launch's buffers, which a trial does not see.
        let plain = digest(NONE).filter(|&plain| plain != changed && plain != FAILED)?;
        let matters = |code: &Code| suspects.len() == 1 || digest(code.0) != Some(plain);
        suspects.iter().position(matters).or(Some(0))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        _ = self.socket.shutdown(Shutdown::Both);
        // SAFETY: the process is our child, and ends when its socket does.
        unsafe { libc::waitpid(self.process, ptr::null_mut(), 0) };
    }
}

/// A trial that leaves its launch by a fault or a panic goes no further.
impl Drop for Trial {
    fn drop(&mut self) {
        exit(false)
    }
}

fn exit(has_answered: bool) -> ! {
    // SAFETY: it runs none of the application's handlers, and flushes none of its buffers.
    unsafe { libc::_exit((!has_answered).into()) }
}

/// The life of a keeper. It returns only in a trial.
fn keep(socket: UnixStream) -> Trial {
    // SAFETY: this process uses no other descriptor again, and runs no handler of the application's.
    let mut socket = unsafe {
        libc::dup2(socket.as_raw_fd(), 0);
        std::mem::forget(socket);
        libc::close(1);
        libc::close(2);
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        for signal in 1..32 {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        UnixStream::from_raw_fd(0)
    };
    let mut request = [[0; 4]; 2];
    while socket.read_exact(request.as_flattened_mut()).is_ok() {
        let ([changed, seconds], mut status) = (request.map(u32::from_ne_bytes), 1);
        // SAFETY: this process has one thread.
        unsafe {
            match libc::fork() {
                ..0 => break,
                0 => {
                    libc::alarm(seconds);
                    return Trial { socket, changed };
                }
                trial => libc::waitpid(trial, &mut status, 0),
            }
        };
        if status != 0 {
            _ = socket.write_all(&FAILED.to_ne_bytes());
        }
    }
    exit(true)
}
