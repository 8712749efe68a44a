//! Pipelines that are captured once and replayed.

use std::fmt;

use super::Device;
use crate::{
    Result,
    runtime::{CapturedGraph, GraphCapture, Stream},
};

/// Calls that were captured by [`Device::capture`], and run with one launch.
///
/// It keeps the buffers that they used, and each launch reads and writes those same buffers.
/// Captured scalars and host lengths are frozen. A fault in any call voids all the results of that
/// launch. Once `resize` has moved one of its vectors, a launch is refused.
pub struct Graph {
    captured: CapturedGraph,
    stream: Stream,
}

impl Device {
    /// Runs `calls`, keeping the work that it queues on this device from this thread, in order,
    /// instead of running it. Returns the graph, and what `calls` returned.
    ///
    /// Whatever waits or involves the host is an error, and voids the capture: uploads, downloads,
    /// events, collecting a result whose length is not known, and lengthening a vector that is older
    /// than the capture. A capture that fails has changed nothing.
    ///
    /// ```
    /// use anywarp::prelude::*;
    ///
    /// let device = Device::from_env()?;
    /// let mut x = device.upload(&[1u32, 2, 3])?;
    /// let (graph, sums) = device.capture(|| x.iter().inclusive_scan(Sum).collect())?;
    /// graph.launch()?;
    /// assert_eq!(sums.to_vec()?, [1, 3, 6]);
    ///
    /// x.copy_from_host(&[4, 5, 6])?;
    /// graph.launch()?;
    /// assert_eq!(sums.to_vec()?, [4, 9, 15]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    pub fn capture<R>(&self, calls: impl FnOnce() -> Result<R>) -> Result<(Graph, R)> {
        let (captured, results) = GraphCapture::run(self.context(), calls)?;
        Ok((Graph { captured, stream: self.stream.clone() }, results))
    }
}

impl Graph {
    /// Queues the calls on the device's default stream.
    #[doc(alias = "replay")]
    #[anywarp_macros::call]
    pub fn launch(&self) -> Result<()> {
        self.launch_on(&self.stream)
    }

    /// Queues the calls on `stream`. Launches of one graph run one after another.
    #[anywarp_macros::call]
    pub fn launch_on(&self, stream: &Stream) -> Result<()> {
        self.captured.launch(stream)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("device", &self.stream.device()).finish_non_exhaustive()
    }
}
