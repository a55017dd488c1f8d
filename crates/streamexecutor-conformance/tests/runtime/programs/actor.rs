//! One thread's random calls, each checked against the model.

use std::sync::{Arc, mpsc};

use fastrand::Rng;
use streamexecutor::{
    Device, DeviceArc, Dims, ErrorKind, Event, Graph, HostMemory, Result, Stream,
};

use super::{Check, Features};
use crate::kernels::{mix, mix_anew};
use crate::model::{Element, Giver, Model, Part, Work};

pub const MAX_LEN: usize = 96;

enum Buffer {
    Device(DeviceArc<u32>),
    Host(HostMemory<u32>),
    Gone,
}

struct Modelled {
    stream: Arc<Stream>,
    is_faulted: bool,
}

struct Recorded {
    graph: Graph,
    number: usize,
    works: Vec<Work>,
    /// The buffers that its recording allocated, and those of the graphs in it.
    own: Vec<usize>,
}

pub struct Actor {
    random: Rng,
    features: Features,
    devices: [Device; 2],
    model: Model,
    buffers: Vec<Buffer>,
    streams: Vec<Modelled>,
    /// Each with whether its stream had faulted by then.
    events: Vec<(Event, bool)>,
    graphs: Vec<Recorded>,
    graph_count: usize,
    /// Dropping one ends a callback that holds a stream.
    holds: Vec<mpsc::Sender<()>>,
}

/// The value, or `None` for a fault that the model allows.
fn unless_faulted<T>(result: Result<T>, may_fault: bool) -> Check<Option<T>> {
    match result {
        Err(error) if may_fault && error.kind() == ErrorKind::Fault => Ok(None),
        result => Ok(Some(result?)),
    }
}

fn expect<T: PartialEq + std::fmt::Debug>(got: Result<T>, wanted: Option<T>) -> Check {
    let got = unless_faulted(got, true)?;
    if got == wanted { Ok(()) } else { Err(format!("got {got:?}, wanted {wanted:?}").into()) }
}

/// As [`expect`], where the model may leave values unspecified.
fn expect_values(got: Result<Vec<u32>>, wanted: Option<Vec<Option<u32>>>) -> Check {
    let specified = |got: Vec<u32>| match &wanted {
        Some(wanted) => wanted.iter().zip(got).map(|(wanted, got)| wanted.and(Some(got))).collect(),
        None => got.into_iter().map(Some).collect::<Vec<_>>(),
    };
    expect(got.map(specified), wanted.clone())
}

impl Actor {
    pub fn new(
        devices: &[Device; 2],
        seed: u64,
        features: Features,
        zeros: DeviceArc<u32>,
        common: Option<Arc<Stream>>,
    ) -> Check<Self> {
        let mut streams = Vec::from_iter(common);
        for device in [0, 0, 1] {
            streams.push(Arc::new(devices[device].create_stream()?));
        }
        let mut actor = Self {
            random: Rng::with_seed(seed),
            features,
            devices: devices.clone(),
            model: Model(vec![vec![Element { value: Some(0), spoilt_by: None }; zeros.len()]]),
            buffers: vec![Buffer::Device(zeros)],
            streams: streams
                .into_iter()
                .map(|stream| Modelled { stream, is_faulted: false })
                .collect(),
            events: Vec::new(),
            graphs: Vec::new(),
            graph_count: 0,
            holds: Vec::new(),
        };
        (0..3).try_for_each(|_| actor.allocate())?;
        Ok(actor)
    }

    pub fn act(&mut self, calls: usize) -> Check {
        let result = (0..calls).try_for_each(|_| self.call());
        self.holds.clear();
        result
    }

    /// Checks every buffer, before any stream has been waited for, and then every stream.
    pub fn finish(mut self) -> Check {
        for buffer in 0..self.buffers.len() {
            self.check(&Part { buffer, range: 0..self.model.0[buffer].len() })?;
            self.clear_fault(&Part { buffer, range: 0..self.model.0[buffer].len() })?;
        }
        (0..self.streams.len()).try_for_each(|which| self.synchronize(which))
    }

    fn call(&mut self) -> Check {
        let (which, host_side) = (self.random.usize(..self.streams.len()), self.features.host_side);
        let Modelled { stream, is_faulted } = &mut self.streams[which];
        match self.random.u8(..100) {
            0..8 => self.allocate()?,
            8..13 => self.let_go()?,
            13..15 => {
                *stream = Arc::new(stream.device().create_stream()?);
                *is_faulted = false;
            }
            15..19 => self.record_graph(which)?,
            19..28 => self.replay(which)?,
            28..33 => self.part(None, None).map_or(Ok(()), |part| self.check(&part))?,
            33..37 => self.write_blocking()?,
            37 => self.synchronize(which)?,
            38 => stream.device().trim()?,
            39..42 if host_side => {
                let (hold, released) = mpsc::channel();
                unless_faulted(stream.callback(move || _ = released.recv()), *is_faulted)?;
                self.holds.push(hold);
            }
            42 if !self.holds.is_empty() => {
                self.holds.swap_remove(self.random.usize(..self.holds.len()));
            }
            43..46 => {
                let event = unless_faulted(stream.record(), *is_faulted)?;
                self.events.extend(event.map(|event| (event, *is_faulted)));
            }
            46..50 if host_side && !self.events.is_empty() => {
                let (event, is_bad) =
                    self.events.swap_remove(self.random.usize(..self.events.len()));
                if self.random.u8(..4) == 0 {
                    self.holds.clear();
                    return expect(event.synchronize(), (!is_bad).then_some(()));
                }
                unless_faulted(stream.wait(&event), *is_faulted)?;
                *is_faulted |= is_bad;
            }
            50 => self.part(None, None).map_or(Ok(()), |part| self.clear_fault(&part))?,
            _ => {
                let stream = stream.clone();
                let Some(work) = self.work(stream.device()) else { return Ok(()) };
                // This is several calls, so the last may return the fault of the launch before it.
                let faults_midway =
                    matches!(&work, Work::MixAside { from, .. } if self.model.read(from).is_none());
                let queued = self.queue(&stream, &work);
                let is_faulted = &mut self.streams[which].is_faulted;
                match unless_faulted(queued, *is_faulted || faults_midway)? {
                    Some(()) => self.model.run(&work, Giver::Caller, is_faulted),
                    None => *is_faulted = true,
                }
            }
        }
        Ok(())
    }

    fn values(&mut self, len: usize) -> Vec<u32> {
        (0..len).map(|_| self.random.u32(..)).collect()
    }

    fn allocate(&mut self) -> Check {
        let len = self.random.usize(8..=MAX_LEN);
        let mut values = Some(self.values(len));
        let Modelled { stream, is_faulted } =
            &self.streams[self.random.usize(..self.streams.len())];
        let device = &self.devices[usize::from(self.random.u8(..4) == 0)];
        let buffer = match self.random.u8(..5) {
            0 if self.features.host_side => {
                Buffer::Host(device.register_host(values.clone().unwrap())?)
            }
            0..3 => Buffer::Device(device.upload(values.as_ref().unwrap())?.into_arc()),
            _ => {
                let Some(zeros) = unless_faulted(stream.zeros(len), *is_faulted)? else {
                    return Ok(());
                };
                values = (!is_faulted).then(|| vec![0; len]);
                Buffer::Device(zeros.into_arc())
            }
        };
        let part = self.add(buffer, len);
        match values {
            Some(values) => self.model.write(&part, values.into_iter().map(Some)),
            None => self.model.run(&Work::Fill { to: part, value: 0 }, Giver::Caller, &mut true),
        }
        Ok(())
    }

    fn add(&mut self, buffer: Buffer, len: usize) -> Part {
        self.model.0.push(vec![Element::default(); len]);
        self.buffers.push(buffer);
        Part { buffer: self.buffers.len() - 1, range: 0..len }
    }

    /// Drops or forgets a buffer or a graph, whatever work is queued on it.
    fn let_go(&mut self) -> Check {
        // Forgotten taint would keep the runtime off its fast path for every later program.
        let forget = !self.features.faults && self.random.u8(..16) == 0;
        // Other actors have handles of the first buffer's allocation.
        let index = self.random.usize(usize::from(self.features.actors > 1)..self.buffers.len());
        let graph = self.graphs.pop_if(|_| self.random.u8(..4) == 0);
        match std::mem::replace(&mut self.buffers[index], Buffer::Gone) {
            Buffer::Host(host) if self.random.bool() => {
                self.holds.clear();
                let whole = Part { buffer: index, range: 0..host.len() };
                expect_values(host.into_vec(), self.model.read(&whole))?;
            }
            buffer if forget => std::mem::forget((buffer, graph)),
            buffer => drop(buffer),
        }
        Ok(())
    }

    /// Elements of a live buffer, if given of one device and of one length.
    fn part(&mut self, device: Option<&Device>, len: Option<usize>) -> Option<Part> {
        let suits = |&buffer: &usize| {
            len.unwrap_or(0) <= self.model.0[buffer].len()
                && match &self.buffers[buffer] {
                    Buffer::Device(memory) => device.is_none_or(|device| device == memory.device()),
                    Buffer::Host(_) => device.is_none(),
                    Buffer::Gone => false,
                }
        };
        let buffer =
            self.random.choice((0..self.buffers.len()).filter(suits).collect::<Vec<_>>())?;
        let whole = self.model.0[buffer].len();
        let len = len.unwrap_or_else(|| self.random.usize(1..=whole));
        let start = self.random.usize(..=whole - len);
        Some(Part { buffer, range: start..start + len })
    }

    /// A source and a destination that are apart, and not both host memory.
    fn pair(&mut self, device: Option<&Device>) -> Option<(Part, Part)> {
        let from = self.part(device, None)?;
        let to = self.part(device, Some(from.range.len()))?;
        let is_host = |part: &Part| matches!(self.buffers[part.buffer], Buffer::Host(_));
        let is_apart = from.buffer != to.buffer
            || from.range.end <= to.range.start
            || to.range.end <= from.range.start;
        (is_apart && !(is_host(&from) && is_host(&to))).then_some((from, to))
    }

    fn work(&mut self, device: &Device) -> Option<Work> {
        let (kind, key) = (self.random.u8(..10), self.random.u32(..));
        if kind == 0 {
            return Some(Work::Fill { to: self.part(Some(device), None)?, value: key });
        }
        let (from, to) = self.pair((kind > 2).then_some(device))?;
        let faults = self.features.faults && self.random.u8(..10) == 0;
        Some(match kind {
            ..4 => Work::Copy { from, to },
            4..6 => Work::MixAside { from, to, key },
            _ => Work::Mix { from, to, key, faults, anew: kind > 7 },
        })
    }

    fn view(&self, part: &Part) -> Option<DeviceArc<u32>> {
        let Buffer::Device(memory) = &self.buffers[part.buffer] else { return None };
        Some(memory.slice(part.range.clone()).unwrap())
    }

    fn host(&mut self, part: &Part) -> &mut HostMemory<u32> {
        let Buffer::Host(memory) = &mut self.buffers[part.buffer] else { unreachable!() };
        memory
    }

    fn queue(&mut self, stream: &Stream, work: &Work) -> Result<()> {
        let is_anew = matches!(work, Work::Mix { anew: true, .. });
        let kernel = stream.device().load(if is_anew { mix_anew() } else { mix() })?;
        let view = |part| self.view(part).unwrap();
        let dims = |part: &Part| Dims::cover(part.range.len()).block(16);
        match work {
            Work::Fill { to, value } => stream.fill(view(to), *value),
            Work::Copy { from, to } => match (self.view(from), self.view(to)) {
                (Some(from), Some(to)) => stream.copy(&from, &to),
                (Some(from), None) => {
                    stream.copy(&from, self.host(to).slice_mut(to.range.clone())?)
                }
                (None, to) => stream.copy(self.host(from).slice(from.range.clone())?, to.unwrap()),
            },
            Work::Mix { from, to, key, faults, .. } => stream.launch(
                &kernel,
                dims(to),
                (&view(to), &view(from), *key, usize::from(*faults)),
            ),
            Work::MixAside { from, to, key } => {
                let mut aside = stream.zeros(to.range.len())?;
                stream.launch(&kernel, dims(to), (&mut aside, &view(from), *key, 0))?;
                stream.copy(&aside, view(to))
            }
        }
        .map(drop)
    }

    fn record_graph(&mut self, which: usize) -> Check {
        let device = self.streams[which].stream.device().clone();
        let recording = Graph::record(&device)?;
        let (mut works, mut own, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..self.random.u8(..6) {
            if self.random.u8(..4) == 0 {
                let len = self.random.usize(8..=MAX_LEN);
                let part = self.add(Buffer::Device(recording.alloc(len)?.into_arc()), len);
                own.push(part.buffer);
                inputs.push(part);
            }
            if let Some(work) = self.work(&device) {
                self.queue(&recording, &work)?;
                works.push(work);
            }
        }
        if let Some(inner) = self.graphs.last().filter(|inner| *inner.graph.device() == device)
            && self.random.u8(..4) == 0
        {
            recording.replay(&inner.graph)?;
            // A buffer that it names itself is any handle's to it.
            let is_named = |buffer: &usize| works.iter().any(|work: &Work| work.names(*buffer));
            own.extend(inner.own.iter().filter(|buffer| !is_named(buffer)));
            works.extend_from_slice(&inner.works);
        }
        self.graph_count += 1;
        self.graphs.push(Recorded {
            graph: recording.finish()?,
            number: self.graph_count,
            works,
            own,
        });
        for input in inputs {
            let values = self.values(input.range.len());
            self.view(&input).unwrap().copy_from_slice(&values)?;
            self.model.write(&input, values.into_iter().map(Some));
        }
        Ok(())
    }

    fn replay(&mut self, which: usize) -> Check {
        let Modelled { stream, is_faulted } = &mut self.streams[which];
        let graphs = self.graphs.iter().filter(|old| old.graph.device() == stream.device());
        if let Some(Recorded { graph, number, works, own }) =
            self.random.choice(graphs.collect::<Vec<_>>())
            && unless_faulted(stream.replay(graph), *is_faulted)?.is_some()
        {
            let is_own =
                |buffer| own.contains(&buffer) || matches!(self.buffers[buffer], Buffer::Gone);
            self.model.replay(works, *number, is_own, is_faulted);
        }
        Ok(())
    }

    /// Looks under the taint, to see that the kernels which a fault stopped did not run.
    fn clear_fault(&mut self, part: &Part) -> Check {
        let Some(view) = self.view(part) else { return Ok(()) };
        self.holds.clear();
        view.clear_fault()?;
        self.model.elements(part).iter_mut().for_each(|element| element.spoilt_by = None);
        self.check(part)
    }

    fn write_blocking(&mut self) -> Check {
        let Some((from, to)) = self.pair(None) else { return Ok(()) };
        let new = self.values(to.range.len());
        let mut values = Some(new.iter().copied().map(Some).collect::<Vec<_>>());
        self.holds.clear();
        match (self.view(&from), self.view(&to)) {
            (Some(source), Some(target)) if self.random.bool() => {
                values = self.model.read(&from);
                expect(target.copy_from_device(&source), values.as_ref().map(drop))?;
            }
            (_, Some(target)) => target.copy_from_slice(&new)?,
            (_, None) => {
                let whole = Part { range: 0..self.model.0[to.buffer].len(), ..to };
                values = self.model.read(&whole).and(values);
                let written = self
                    .host(&to)
                    .write()
                    .map(|mut guard| guard[to.range.clone()].copy_from_slice(&new));
                expect(written, values.as_ref().map(drop))?;
            }
        }
        self.model.write(&to, values.unwrap_or_default());
        Ok(())
    }

    fn check(&mut self, part: &Part) -> Check {
        self.holds.clear();
        match &self.buffers[part.buffer] {
            Buffer::Device(_) => {
                expect_values(self.view(part).unwrap().to_vec(), self.model.read(part))
            }
            Buffer::Host(host) => {
                let whole = Part { range: 0..host.len(), ..*part };
                expect_values(host.read().map(|guard| guard.to_vec()), self.model.read(&whole))
            }
            Buffer::Gone => Ok(()),
        }
    }

    fn synchronize(&mut self, which: usize) -> Check {
        self.holds.clear();
        let Modelled { stream, is_faulted } = &self.streams[which];
        expect(stream.synchronize(), (!is_faulted).then_some(()))
    }
}
