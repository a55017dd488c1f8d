//! What a program gives when each call runs to its end before the next is made.

use std::collections::HashSet;
use std::ops::Range;

/// Elements of a numbered buffer.
#[derive(Clone, Debug)]
pub struct Part {
    pub buffer: usize,
    pub range: Range<usize>,
}

/// Something that a stream or a recording can be given.
#[derive(Clone, Debug)]
pub enum Work {
    Fill {
        to: Part,
        value: u32,
    },
    Copy {
        from: Part,
        to: Part,
    },
    Mix {
        from: Part,
        to: Part,
        key: u32,
        faults: bool,
        /// Whether the kernel takes `to` for zeros, and does not read it.
        anew: bool,
    },
    /// Mixes into zeros that the stream allocates, copies them out, and drops them.
    MixAside {
        from: Part,
        to: Part,
        key: u32,
    },
}

impl Work {
    pub fn names(&self, buffer: usize) -> bool {
        let (from, to) = self.parts();
        to.buffer == buffer || from.is_some_and(|from| from.buffer == buffer)
    }

    fn parts(&self) -> (Option<&Part>, &Part) {
        match self {
            Work::Fill { to, .. } => (None, to),
            Work::Copy { from, to }
            | Work::Mix { from, to, .. }
            | Work::MixAside { from, to, .. } => (Some(from), to),
        }
    }
}

/// Who gave a piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Giver {
    Caller,
    Graph(usize),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Element {
    /// Unless it is unspecified. A kernel that was stopped leaves it as it was.
    pub value: Option<u32>,
    pub spoilt_by: Option<Giver>,
}

/// Every buffer ever made.
#[derive(Default)]
pub struct Model(pub Vec<Vec<Element>>);

impl Model {
    pub fn elements(&mut self, part: &Part) -> &mut [Element] {
        &mut self.0[part.buffer][part.range.clone()]
    }

    /// The values, unless any is tainted.
    pub fn read(&self, part: &Part) -> Option<Vec<Option<u32>>> {
        let elements = self.0[part.buffer][part.range.clone()].iter();
        elements.map(|element| element.spoilt_by.is_none().then_some(element.value)).collect()
    }

    pub fn write(&mut self, part: &Part, values: impl IntoIterator<Item = Option<u32>>) {
        for (element, value) in self.elements(part).iter_mut().zip(values) {
            *element = Element { value, spoilt_by: None };
        }
    }

    /// Runs work on a stream, which may have faulted before and may fault now.
    pub fn run(&mut self, work: &Work, giver: Giver, is_faulted: &mut bool) {
        let mix = |old: Option<Vec<Option<u32>>>, from: &Part, key: u32| {
            let mix = |old: u32, new| old.wrapping_mul(31).wrapping_add(new) ^ key;
            let pairs = old?.into_iter().zip(self.read(from)?);
            Some(pairs.map(|(old, new)| Some(mix(old?, new?))).collect())
        };
        let (_, to) = work.parts();
        let values: Option<Vec<_>> = match work {
            Work::Fill { value, .. } => Some(vec![Some(*value); to.range.len()]),
            Work::Copy { from, .. } => self.read(from),
            Work::Mix { from, key, anew: true, .. } => {
                mix(self.read(to).map(|old| vec![Some(0); old.len()]), from, *key)
            }
            Work::Mix { from, key, .. } => mix(self.read(to), from, *key),
            Work::MixAside { from, key, .. } => {
                mix(Some(vec![Some(0); to.range.len()]), from, *key)
            }
        };
        let values = values.filter(|_| !*is_faulted);
        let is_stopped = matches!(work, Work::Mix { .. }) && values.is_none();
        match values.filter(|_| !matches!(work, Work::Mix { faults: true, .. })) {
            Some(values) => return self.write(to, values),
            None => *is_faulted = true,
        }
        for element in self.elements(to) {
            *element = match is_stopped {
                true => Element { spoilt_by: element.spoilt_by.or(Some(giver)), ..*element },
                false => Element { value: None, spoilt_by: Some(giver) },
            };
        }
    }

    /// Replays a graph. It forgives itself the scratch elements of the buffers that `is_own` picks.
    pub fn replay(
        &mut self,
        works: &[Work],
        graph: usize,
        is_own: impl Fn(usize) -> bool,
        is_faulted: &mut bool,
    ) {
        let (giver, mut named) = (Giver::Graph(graph), HashSet::new());
        for work in works.iter().filter(|_| !*is_faulted) {
            let (from, to) = work.parts();
            named.extend(from.iter().flat_map(|from| from.range.clone().map(|i| (from.buffer, i))));
            for i in to.range.clone() {
                let is_scratch =
                    named.insert((to.buffer, i)) && matches!(work, Work::Mix { anew: true, .. });
                self.0[to.buffer][i]
                    .spoilt_by
                    .take_if(|by| is_scratch && *by == giver && is_own(to.buffer));
            }
        }
        works.iter().for_each(|work| self.run(work, giver, is_faulted));
    }
}
