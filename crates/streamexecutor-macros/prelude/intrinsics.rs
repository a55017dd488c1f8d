//! What the rest of the prelude is built on.

/// Calls `body` for each integer from `start` up to `end`, in a loop whose form the passes know.
fn count<T, F: FnMut(T)>(start: T, end: T, body: F);
/// The same for every `step`th, which is not zero.
fn count_by<T, F: FnMut(T)>(start: T, end: T, step: usize, body: F);
/// The same from zero, without a loop if `len` is a small literal.
fn each_index<F: FnMut(usize)>(len: usize, body: F);
fn build_array<T, const N: usize, F: FnMut(usize) -> T>(element: F) -> [T; N];

// Parts and views of a slice. The caller has checked their bounds.
fn element<T>(slice: &[T], index: usize) -> &T;
fn window<T>(slice: &[T], start: usize, len: usize) -> &[T];
fn array_at<T, const N: usize>(slice: &[T], start: usize) -> &[T; N];
fn alone<T>(element: &T) -> &[T; 1];
fn grouped<T, const N: usize>(slice: &[T], len: usize) -> &[[T; N]];
fn flattened<T, const N: usize>(slice: &[[T; N]], len: usize) -> &[T];

/// Faults with the message of an index.
fn check_below(index: usize, len: usize);
/// Faults with the message of a range.
fn check_at_most(index: usize, len: usize);
/// `check_below`, on the debug device alone.
fn debug_index(index: usize, len: usize);

/// The same value as another type that is made of the same parts.
fn reinterpret<A, B>(value: A) -> B;
/// The same bits as another number of the same width.
fn same_bits<A, B>(value: A) -> B;

// What is known while the kernel is compiled. A branch on one of these leaves only one side.
fn is_literal<T>(value: T) -> bool;
fn is_primitive<T>() -> bool;
fn is_integer<T>() -> bool;
/// Whether `clone` does nothing but copy.
fn has_plain_clone<T>() -> bool;

/// A reference that the caller knows to be of a place that may be written.
fn writable<T>(place: &T) -> &mut T {
    reinterpret(place)
}
