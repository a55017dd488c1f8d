typedef struct {
    uchar r, g, b, a;
} Rgba;

HELPER uchar blend(uchar over, uchar under, uint alpha) {
    return (over * alpha + under * (255 - alpha) + 127) / 255;
}

KERNEL alpha_blend(OUT(uchar) out, IN(Rgba) over, IN(uchar) under, uint n) {
    int i = global_x;
    if (i < n) {
        Rgba pixel = over[i];
        out[3 * i] = blend(pixel.r, under[3 * i], pixel.a);
        out[3 * i + 1] = blend(pixel.g, under[3 * i + 1], pixel.a);
        out[3 * i + 2] = blend(pixel.b, under[3 * i + 2], pixel.a);
    }
}
