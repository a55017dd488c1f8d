//! `Float2`, `Float4` and `Double2`.

trait Vector: Copy {
    type Element: Number;
    fn filled(value: Self::Element) -> Self;
    /// Combines two vectors element by element.
    fn with(
        self,
        other: Self,
        combine: impl Fn(Self::Element, Self::Element) -> Self::Element,
    ) -> Self;
}

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C, align(8))]
pub struct Float2 {
    pub x: f32,
    pub y: f32,
}

impl Float2 {
    pub fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    pub fn splat(value: f32) -> Self {
        Self::new(value, value)
    }
}

impl Vector for Float2 {
    type Element = f32;
    fn filled(value: f32) -> Self {
        Self::splat(value)
    }

    fn with(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self::new(combine(self.x, other.x), combine(self.y, other.y))
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C, align(16))]
pub struct Float4 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

impl Float4 {
    pub fn new(x: f32, y: f32, z: f32, w: f32) -> Self {
        Self { x, y, z, w }
    }

    pub fn splat(value: f32) -> Self {
        Self::new(value, value, value, value)
    }
}

impl Vector for Float4 {
    type Element = f32;
    fn filled(value: f32) -> Self {
        Self::splat(value)
    }

    fn with(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self::new(
            combine(self.x, other.x),
            combine(self.y, other.y),
            combine(self.z, other.z),
            combine(self.w, other.w),
        )
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C, align(16))]
pub struct Double2 {
    pub x: f64,
    pub y: f64,
}

impl Double2 {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub fn splat(value: f64) -> Self {
        Self::new(value, value)
    }
}

impl Vector for Double2 {
    type Element = f64;
    fn filled(value: f64) -> Self {
        Self::splat(value)
    }

    fn with(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self::new(combine(self.x, other.x), combine(self.y, other.y))
    }
}

impl<V: Vector> Add for V {
    type Output = V;
    fn add(self, other: V) -> V {
        self.with(other, |a, b| a + b)
    }
}

impl<V: Vector<Element = T>, T: Number> Add<T> for V {
    type Output = V;
    fn add(self, other: T) -> V {
        self.with(self, |a, _| a + other)
    }
}

impl<V: Vector<Element = T>, T: Number> Add<V> for T {
    type Output = V;
    fn add(self, other: V) -> V {
        other.with(other, |a, _| self + a)
    }
}

impl<V: Vector + Add<R, Output = V>, R> AddAssign<R> for V {
    fn add_assign(&mut self, other: R) {
        *self = *self + other;
    }
}

impl<V: Vector> Sub for V {
    type Output = V;
    fn sub(self, other: V) -> V {
        self.with(other, |a, b| a - b)
    }
}

impl<V: Vector<Element = T>, T: Number> Sub<T> for V {
    type Output = V;
    fn sub(self, other: T) -> V {
        self.with(self, |a, _| a - other)
    }
}

impl<V: Vector<Element = T>, T: Number> Sub<V> for T {
    type Output = V;
    fn sub(self, other: V) -> V {
        other.with(other, |a, _| self - a)
    }
}

impl<V: Vector + Sub<R, Output = V>, R> SubAssign<R> for V {
    fn sub_assign(&mut self, other: R) {
        *self = *self - other;
    }
}

impl<V: Vector> Mul for V {
    type Output = V;
    fn mul(self, other: V) -> V {
        self.with(other, |a, b| a * b)
    }
}

impl<V: Vector<Element = T>, T: Number> Mul<T> for V {
    type Output = V;
    fn mul(self, other: T) -> V {
        self.with(self, |a, _| a * other)
    }
}

impl<V: Vector<Element = T>, T: Number> Mul<V> for T {
    type Output = V;
    fn mul(self, other: V) -> V {
        other.with(other, |a, _| self * a)
    }
}

impl<V: Vector + Mul<R, Output = V>, R> MulAssign<R> for V {
    fn mul_assign(&mut self, other: R) {
        *self = *self * other;
    }
}

impl<V: Vector> Div for V {
    type Output = V;
    fn div(self, other: V) -> V {
        self.with(other, |a, b| a / b)
    }
}

impl<V: Vector<Element = T>, T: Number> Div<T> for V {
    type Output = V;
    fn div(self, other: T) -> V {
        self.with(self, |a, _| a / other)
    }
}

impl<V: Vector<Element = T>, T: Number> Div<V> for T {
    type Output = V;
    fn div(self, other: V) -> V {
        other.with(other, |a, _| self / a)
    }
}

impl<V: Vector + Div<R, Output = V>, R> DivAssign<R> for V {
    fn div_assign(&mut self, other: R) {
        *self = *self / other;
    }
}

impl<V: Vector> Neg for V {
    type Output = V;
    fn neg(self) -> V {
        self.with(self, |a, _| -a)
    }
}

impl<V: Vector> Sum for V {
    fn sum<I: Iterator<Item = V>>(vectors: I) -> V {
        vectors.fold(V::filled(0), |sum, next| sum + next)
    }
}

impl<V: Vector> Sum<&V> for V {
    fn sum<I: Iterator<Item = &V>>(vectors: I) -> V {
        vectors.copied().sum()
    }
}

impl<V: Vector> Collective for V {
    fn across<const CALL: u8>(self, thread: usize) -> V {
        self.with(self, |a, _| number_across::<_, CALL>(a, thread))
    }
}
