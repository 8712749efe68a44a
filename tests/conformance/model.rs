//! Random mixes of calls, slices, resizes, streams, gates, graphs, faults and threads, held against a
//! plain model of vectors and their validity.

use std::{ops::Range, thread};

use anywarp::{ErrorKind, Graph, Result, prelude::*};

use crate::support::*;

const VECTORS: usize = 4;

/// Each vector's items. A void item is `None`.
type Model = [Vec<Option<u32>>; VECTORS];

/// A call that does not wait. It reads `from` of one vector, and writes as many items of the next.
#[derive(Clone, Debug)]
struct Call {
    kind: Kind,
    vector: usize,
    from: Range<usize>,
    to: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Fill(u32),
    Copy,
    /// Faults on a zero.
    Divide,
    /// Sorts the output in place, and reads nothing else.
    Sort,
    /// Writes as many items as pass.
    Filter,
    /// A filter, and then a scan in place of those items.
    FilterAndScan,
    /// Counts, and copies that many items.
    CopyPrefix,
    /// Counts, and writes the sum of so many items of the output over its last.
    SumPrefix,
}

impl Call {
    fn random(rng: &mut Rng, model: &Model) -> Self {
        use Kind::*;
        let fill = Fill(rng.below(12) as u32);
        let kinds = [fill, fill, Copy, Divide, Sort, Filter, FilterAndScan, CopyPrefix, SumPrefix];
        let (kind, vector) = (kinds[rng.below(kinds.len())], rng.below(VECTORS));
        let lens = [vector, (vector + 1) % VECTORS].map(|i| model[i].len());
        let len = 1 + rng.below(lens[0].min(lens[1]));
        let [from, to] = lens.map(|all| rng.below(all - len + 1)).map(|start| start..start + len);
        Self { kind, vector, from, to }
    }

    fn has_device_length(&self) -> bool {
        matches!(self.kind, Kind::Filter | Kind::FilterAndScan | Kind::CopyPrefix | Kind::SumPrefix)
    }

    fn queue(&self, vectors: &mut [DeviceVec<u32>; VECTORS], stream: &Stream) -> Result<()> {
        let [from, to] =
            vectors.get_disjoint_mut([self.vector, (self.vector + 1) % VECTORS]).unwrap();
        let from = from.slice(self.from.clone()).on(stream);
        let mut to = to.slice_mut(self.to.clone()).on(stream);
        let odd = from.iter().filter(op!(|x: u32| x % 2 == 1));
        match self.kind {
            Kind::Fill(value) => to.fill(value),
            Kind::Copy => to.copy_from_slice(from),
            Kind::Divide => from.iter().map(op!(|x: u32| 60 / x)).write_to(to),
            Kind::Sort => to.sort(),
            Kind::Filter => {
                drop(odd.write_to(to));
                Ok(())
            }
            Kind::FilterAndScan => {
                let count = odd.write_to(&mut to);
                to.prefix_mut(&count).inclusive_scan_in_place(Sum)
            }
            Kind::CopyPrefix => from.prefix(&odd.count()).iter().write_to(to),
            Kind::SumPrefix => {
                let sum = to.prefix(&odd.count()).iter().sum();
                to.slice_mut(self.to.len() - 1..).copy_from_slice(sum.as_slice()?.on(stream))
            }
        }
    }

    /// Does the same to the model. True if the call itself faults. `is_voided` voids its results.
    fn apply(&self, model: &mut Model, is_voided: bool) -> bool {
        let valid = |items: &[Option<u32>]| items.iter().copied().collect::<Option<Vec<_>>>();
        let input = model[self.vector][self.from.clone()].to_vec();
        let (from, to) = (valid(&input), &mut model[(self.vector + 1) % VECTORS][self.to.clone()]);
        let odd =
            from.as_ref().map(|from| Vec::from_iter(from.iter().copied().filter(|x| x % 2 == 1)));
        let written = match self.kind {
            Kind::Fill(value) => Some(vec![value; to.len()]),
            Kind::Copy => from,
            Kind::Divide => {
                from.and_then(|from| from.iter().map(|&x| 60u32.checked_div(x)).collect())
            }
            Kind::Sort => valid(to).map(|mut items| {
                items.sort();
                items
            }),
            Kind::Filter => odd,
            Kind::FilterAndScan => odd.map(|odd| scanned(&odd, u32::wrapping_add)),
            Kind::CopyPrefix => from.zip(odd).map(|(from, odd)| from[..odd.len()].to_vec()),
            Kind::SumPrefix => {
                let items = odd.and_then(|odd| valid(&to[..odd.len()])).filter(|_| !is_voided);
                to[to.len() - 1] = items.map(|items| items.into_iter().fold(0, u32::wrapping_add));
                return false;
            }
        };
        match written.filter(|_| !is_voided) {
            Some(items) => to.iter_mut().zip(items).for_each(|(place, item)| *place = Some(item)),
            None => to.fill(None),
        }
        self.kind == Kind::Divide && input.contains(&Some(0))
    }
}

struct Captured {
    graph: Graph,
    calls: Vec<Call>,
    /// Whether one of its vectors has moved.
    is_stale: bool,
}

/// One thread's vectors. The device and its streams are shared.
struct World<'a> {
    rng: Rng,
    streams: &'a [Stream],
    vectors: [DeviceVec<u32>; VECTORS],
    model: Model,
    capacities: [usize; VECTORS],
    graphs: Vec<Captured>,
}

impl World<'_> {
    fn step(&mut self, device: &Device) -> Result<()> {
        let (stream, vector) =
            (&self.streams[self.rng.below(self.streams.len())], self.rng.below(VECTORS));
        match self.rng.below(16) {
            0 => self.resize(vector),
            1 => self.capture(device),
            2 | 3 if !self.graphs.is_empty() => self.launch(device, stream),
            4 => {
                let side = &self.streams[1];
                // On a GPU a gate would keep the other threads from loading their kernels.
                let _gate = (!device.backend().is_gpu()).then(|| side.gate()).transpose()?;
                (0..3).try_for_each(|_| self.call(side))
            }
            5 => {
                self.model[vector] = Vec::from_iter(
                    self.model[vector].iter().map(|_| Some(self.rng.below(40) as u32)),
                );
                self.vectors[vector]
                    .on(stream)
                    .copy_from_host(&Vec::from_iter(self.model[vector].iter().flatten().copied()))
            }
            6..=8 => {
                let start = self.rng.below(self.model[vector].len());
                let len = 1 + self.rng.below(self.model[vector].len() - start);
                self.check(vector, start..start + len);
                Ok(())
            }
            _ => self.call(stream),
        }
    }

    fn call(&mut self, stream: &Stream) -> Result<()> {
        let call = Call::random(&mut self.rng, &self.model);
        call.apply(&mut self.model, false);
        call.queue(&mut self.vectors, stream)
    }

    #[track_caller]
    fn check(&self, vector: usize, range: Range<usize>) {
        let found =
            self.vectors[vector].slice(range.clone()).to_vec().map_err(|error| error.kind());
        let expected: Option<Vec<u32>> =
            self.model[vector][range.clone()].iter().copied().collect();
        assert_eq!(
            found,
            expected.ok_or(ErrorKind::Fault),
            "{range:?} of {:?}",
            self.model[vector]
        );
    }

    /// Only lengthens it, since a graph would go on writing past a shorter end.
    fn resize(&mut self, vector: usize) -> Result<()> {
        let (model, capacity) = (&mut self.model[vector], &mut self.capacities[vector]);
        let len = model.len() + self.rng.below(3);
        self.vectors[vector].resize(len, 5)?;
        if len > *capacity {
            *capacity = len.max(2 * *capacity);
            // The move is a copy.
            if model.contains(&None) {
                model.fill(None);
            }
            let uses = |call: &Call| {
                let reads = !matches!(call.kind, Kind::Fill(_) | Kind::Sort);
                (call.vector + 1) % VECTORS == vector || reads && call.vector == vector
            };
            self.graphs.iter_mut().for_each(|graph| graph.is_stale |= graph.calls.iter().any(uses));
        }
        model.resize(len, Some(5));
        Ok(())
    }

    fn capture(&mut self, device: &Device) -> Result<()> {
        let mut calls = Vec::from_iter((0..3).map(|_| Call::random(&mut self.rng, &self.model)));
        // The model does not know what void items hold, and so not whether dividing by them faults.
        let first = calls.remove(0);
        calls.retain(|call| call.kind != Kind::Divide);
        calls.insert(0, first);
        let fails = self.rng.below(4) == 0;
        let captured = device.capture(|| {
            calls.iter().try_for_each(|call| call.queue(&mut self.vectors, &self.streams[0]))?;
            if fails { self.vectors[0].resize(1000, 1) } else { Ok(()) }
        });
        assert_eq!(captured.is_err(), fails);
        self.graphs.truncate(2);
        self.graphs
            .splice(..0, captured.map(|(graph, ())| Captured { graph, calls, is_stale: false }));
        Ok(())
    }

    fn launch(&mut self, device: &Device, stream: &Stream) -> Result<()> {
        let Captured { graph, calls, is_stale } = &self.graphs[self.rng.below(self.graphs.len())];
        if *is_stale {
            assert_fails(graph.launch_on(stream), ErrorKind::InvalidArgument, "has moved");
            return Ok(());
        }
        let first = &calls[0];
        if first.kind == Kind::Divide
            && self.model[first.vector][first.from.clone()].contains(&None)
        {
            return Ok(());
        }
        // Beside void items, a count must be read before the next launch overwrites it.
        if calls.iter().any(Call::has_device_length) {
            device.wait()?;
        }
        let faults = first.apply(&mut self.model.clone(), false);
        calls.iter().for_each(|call| _ = call.apply(&mut self.model, faults));
        graph.launch_on(stream)
    }
}

#[test]
fn random_mixes_agree_with_the_model() {
    let steps = match scale() {
        Scale::Small => 100,
        Scale::Normal => 600,
        Scale::Large => 6000,
    };
    each_private_device(|device| {
        let streams =
            [device.default_stream().clone(), device.create_stream()?, device.create_stream()?];
        let run = |thread: usize| -> Result<()> {
            let vectors = [(); VECTORS].map(|()| device.filled(6, 3u32).unwrap());
            let model = [(); VECTORS].map(|()| vec![Some(3); 6]);
            let (rng, capacities, graphs) = (Rng::new(thread), [6; VECTORS], Vec::new());
            let mut world = World { rng, streams: &streams, vectors, model, capacities, graphs };
            (0..steps).try_for_each(|_| world.step(device))?;
            for (vector, items) in world.model.iter().enumerate() {
                (0..items.len()).for_each(|i| world.check(vector, i..i + 1));
            }
            Ok(())
        };
        thread::scope(|scope| {
            let threads = [0, 1, 2].map(|thread| scope.spawn(move || run(thread)));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}
