//! Loads that read more than their lanes ask for, and strips, in memory that ends at a forbidden page.

use streamexecutor::codegen::lanes::{Area, Simd, Strips, V};

use crate::{GATHERS, Random, Supported, active, on_each_isa};

/// A multiple of any page size.
const ROOM: usize = 1 << 16;

/// Random bytes between two ranges that may not be touched.
struct Fenced(*mut u8);

impl Fenced {
    fn new() -> Self {
        let (flags, mut random) = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, Random(11));
        // SAFETY: it maps fresh memory, and writes only the part that it has opened.
        unsafe {
            let all = libc::mmap(std::ptr::null_mut(), 3 * ROOM, libc::PROT_NONE, flags, -1, 0);
            let middle = all.cast::<u8>().add(ROOM);
            assert_eq!(libc::mprotect(middle.cast(), ROOM, libc::PROT_READ | libc::PROT_WRITE), 0);
            (0..ROOM).for_each(|at| middle.add(at).write(random.bits()));
            Self(middle)
        }
    }

    /// So many bytes at its start, and at its end.
    fn areas(&self, bytes: usize) -> impl Iterator<Item = Area> {
        let starts = [self.0, self.0.wrapping_add(ROOM - bytes)].into_iter();
        starts.flat_map(move |start| {
            GATHERS.map(|gathers| Area { start, bytes, has_slack: false, gathers })
        })
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made.
        unsafe { libc::munmap(self.0.sub(ROOM).cast(), 3 * ROOM) };
    }
}

fn contents(area: Area) -> Vec<u8> {
    // SAFETY: every area here is of a `Fenced` that is alive.
    unsafe { std::slice::from_raw_parts(area.start, area.bytes) }.to_vec()
}

#[test]
fn a_gather_stays_within_a_memory_of_any_length() {
    fn run<S: Simd>(isa: Supported<S>) {
        let memory = Fenced::new();
        for area in (1..300).flat_map(|bytes| memory.areas(bytes)) {
            for (back, step) in [(0, 0), (0, 1), (1, 3), (area.bytes - 1, 0), (0, 37)] {
                let at = |lane: usize| area.bytes - 1 - (back + lane * step) % area.bytes;
                let (offsets, mask) =
                    (isa.vector(&Vec::from_iter((0..16).map(at))), isa.mask(0xfffe));
                // SAFETY: every offset is in the area.
                let both = unsafe {
                    [
                        V::<u8, S>::gather_apart::<true>(area, offsets, mask),
                        V::gather_apart::<false>(area, offsets, mask),
                    ]
                };
                let expected = contents(area);
                for got in both {
                    assert!(
                        active(mask).into_iter().all(|lane| got.lane(lane) == expected[at(lane)])
                    );
                }
            }
        }
    }
    on_each_isa!(run());
}

/// Moves strips of `WORDS` words that lie `STRIDE` bytes apart, in every way that claims to work.
fn strips<const RACY: bool, const WORDS: usize, const STRIDE: usize, S: Simd>(isa: Supported<S>) {
    let words = |strips: Strips<S>| {
        [
            strips.get::<u32, 0>(),
            strips.get::<u32, 4>(),
            strips.get::<u32, 8>(),
            strips.get::<u32, 12>(),
        ]
    };
    let (memory, least, mut loads) = (Fenced::new(), STRIDE * (S::LANES - 1) + 4 * WORDS, 0);
    let offsets = isa.vector(&Vec::from_iter((0..16).map(|lane| (lane * STRIDE) as u32)));
    for area in (least..least + 96).flat_map(|bytes| memory.areas(bytes)) {
        for mask in isa.masks().into_iter().filter(|_| Strips::<S>::suit::<RACY>(area)) {
            let before = contents(area);
            // SAFETY: every lane's strip is in the area, and the strided load is made only if it fits.
            let loaded = unsafe {
                let (is_whole, gathered) = Strips::load::<RACY, WORDS>(area, offsets, 0, mask);
                let strided = Strips::fit::<RACY>(area, 0, STRIDE, mask)
                    .then(|| Strips::load_strided::<RACY, WORDS, STRIDE>(area.start, STRIDE));
                [is_whole.then_some(gathered), strided]
            };
            for got in loaded.into_iter().flatten().map(words) {
                for lane in active(mask) {
                    let strip = Vec::from_iter(
                        got[..WORDS].iter().flat_map(|word| word.lane(lane).to_le_bytes()),
                    );
                    assert_eq!(strip, before[lane * STRIDE..][..4 * WORDS], "{WORDS} of {STRIDE}");
                }
                loads += 1;
            }
            if STRIDE >= 4 * WORDS {
                stores::<RACY, WORDS, STRIDE, S>(isa, area, mask.bits(), offsets);
            }
        }
    }
    assert!(loads > 500 || RACY && S::PORTABLE, "only {loads} loads were made");
}

fn stores<const RACY: bool, const WORDS: usize, const STRIDE: usize, S: Simd>(
    isa: Supported<S>,
    area: Area,
    bits: u32,
    offsets: V<u32, S>,
) {
    let (mut random, mask) = (Random(area.bytes as u64 + u64::from(bits)), isa.mask(bits));
    for is_strided in [false, true] {
        let (mut expected, wide) = (contents(area), [(); 16].map(|()| random.bits::<u64>()));
        let (short, signed) =
            (wide.map(|bits| (bits >> 9) as u16), wide.map(|bits| (bits >> 3) as i8));
        let strips = Strips::new(mask)
            .with::<u64, 0>(isa.vector(&wide))
            .with::<i8, 9>(isa.vector(&signed))
            .with::<u16, 14>(isa.vector(&short));
        assert!(
            strips
                .get::<u64, 0>()
                .eq(isa.vector(&wide))
                .and(strips.get::<i8, 9>().eq(isa.vector(&signed)))
                .all()
        );
        for lane in active(mask) {
            let rest = [0, signed[lane] as u8, 0, 0, 0, 0];
            let strip = [&wide[lane].to_le_bytes()[..], &rest, &short[lane].to_le_bytes()].concat();
            expected[lane * STRIDE..][..4 * WORDS].copy_from_slice(&strip[..4 * WORDS]);
        }
        // SAFETY: every lane's strip is in the area, which strips suit.
        unsafe {
            match is_strided {
                true => strips.store_strided::<RACY, WORDS, STRIDE>(area.start, STRIDE, mask),
                false => strips.store::<RACY, WORDS>(area.start, offsets, mask),
            }
        }
        assert!(contents(area) == expected, "{WORDS} of {STRIDE} under {bits:#x}");
    }
}

#[test]
fn strips_move_their_own_words_and_stay_within_their_memory() {
    fn run<S: Simd>(isa: Supported<S>) {
        macro_rules! each {
            ($($words:literal of $stride:literal),*) => {$(
                strips::<false, $words, $stride, S>(isa);
                strips::<true, $words, $stride, S>(isa);
            )*};
        }
        each!(1 of 1, 1 of 3, 1 of 4, 2 of 4, 2 of 8, 4 of 8, 1 of 12, 3 of 12, 3 of 16, 4 of 16, 4 of 20);
    }
    on_each_isa!(run());
}
